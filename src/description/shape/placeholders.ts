/** These take the place of required fields that are faulty, so that the others can still be checked. Never deployed. */
export const placeholders = {
  name: "cluster",
  kubernetesVersion: "1.34.0",
  admin: { sshPublicKeys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"] },
};
