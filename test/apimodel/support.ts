import { importApimodel } from "../../src/apimodel";
import { checkCluster } from "../../src/platforms";
import { patched, sshKey } from "../helpers/clusters";

export const windowsPool = { name: "win", count: 2, vmSize: "Standard_D4s_v3", osType: "Windows" };
export const linuxPool = { name: "lin", count: 1, vmSize: "Standard_D2s_v3" };
export const apimodel = (properties = {}) => ({
  apiVersion: "vlabs",
  location: "westus2",
  properties: patched(
    {
      orchestratorProfile: { orchestratorVersion: "1.34.3" },
      masterProfile: { count: 3, dnsPrefix: "Shop", vmSize: "Standard_D2s_v3" },
      agentPoolProfiles: [linuxPool, windowsPool],
      linuxProfile: { adminUsername: "ops", ssh: { publicKeys: [{ keyData: sshKey }] } },
    },
    properties,
  ),
});
export const imported = (properties?) => importApimodel(apimodel(properties));
export const withConfig = (kubernetesConfig, more = {}) =>
  imported({ orchestratorProfile: { kubernetesConfig }, ...more });
export const notesOn = ({ notes }, key) =>
  notes
    .filter((note) => note.path.at(-1) === key)
    .map(({ message }) => message)
    .join("\n");
export const kubeletOf = ({ cluster }, pool) =>
  checkCluster(cluster).plan.nodes.find((node) => node.pool === pool).kubelet.config;

export const filled = (cluster) =>
  patched(cluster, {
    name: "demo",
    kubernetesVersion: "1.34.3",
    azure: { location: "westeurope" },
    admin: { sshPublicKeys: [sshKey] },
  });

/** A Windows pool with these kubelet flags. */
export const onWindows = (kubeletConfig) => ({
  agentPoolProfiles: [{ ...windowsPool, kubernetesConfig: { kubeletConfig } }],
});
