name: null # Starts the name of every node. It cannot change later.
kubernetesVersion: 1.34.3

azure:
  location: null
  # Only these addresses can reach the Kubernetes API. One must be that of the machine that runs Pulumi.
  apiAllowedCidrs: null

admin:
  # For the account k8sadmin on every node. Its Windows password is generated: see the stack's output windowsPassword.
  sshPublicKeys: null

controlPlane:
  # The API is down whenever the only master is. For three masters, which survive the loss of one, write 3.
  count: 1
  vmSize: Standard_D2s_v5

pools:
  # Runs CoreDNS and other pods that need Linux.
  lin:
    os: linux
    count: 1
    vmSize: Standard_D2s_v5
  # Disk volumes and Services of type LoadBalancer work with no further setting.
  win:
    os: windows
    count: 1
    windowsVersion: "2022" # Your container images must be built for this version.
    vmSize: Standard_D4s_v5
