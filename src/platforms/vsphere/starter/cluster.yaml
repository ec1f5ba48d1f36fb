name: null # Starts the name of every node. It cannot change later.
kubernetesVersion: 1.34.3

vsphere:
  server: null
  username: null
  password: { secret: vcenterPassword } # Set it with: pulumi config set --secret vcenterPassword
  # The drivers in the cluster recognise vCenter by this. Pulumi uses the trust store of the machine that runs it.
  thumbprint: null
  datacenter: null
  computeCluster: null
  datastore: null
  network: null
  templates:
    linux: null
    windows: null
  gateway: null
  dnsServers: null
  controlPlaneVip: null # The address of the Kubernetes API. It cannot change later.
  loadBalancerAddresses: null

network:
  nodeCidr: null

admin:
  # For the account k8sadmin on every node. Its Windows password is generated: see the stack's output windowsPassword.
  sshPublicKeys: null

controlPlane:
  # The API is down whenever the only master is. For three masters, which survive the loss of one, write 3.
  count: 1
  addresses: null # Each master takes one.

# A pool without `addresses` uses DHCP. Set `cpus` and `memoryMb` to size a pool's VMs.
pools:
  # Runs CoreDNS and other pods that need Linux.
  lin:
    os: linux
    count: 1
    addresses: null
  win:
    os: windows
    count: 1
    windowsVersion: "2022" # Must match the template, and your container images.
    addresses: null
