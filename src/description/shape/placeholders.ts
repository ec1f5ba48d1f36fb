/** Takes the place of required fields that are faulty, so that the others can still be checked. Never deployed. */
export const standIn = {
  name: "cluster",
  kubernetesVersion: "1.34.0",
  admin: { sshPublicKeys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"] },
};

export const standInBlocks = {
  azure: { location: "westeurope" },
  vsphere: {
    server: "vcenter",
    username: "user@domain",
    password: "password",
    datacenter: "datacenter",
    computeCluster: "cluster",
    datastore: "datastore",
    network: "network",
    controlPlaneVip: "0.0.0.1",
    gateway: "0.0.0.2",
    dnsServers: ["0.0.0.3"],
  },
};
