import { renderNode } from "../../helpers/node-files";
import { planOf } from "../../helpers/clusters";

export const providers = "/subscriptions/0/resourceGroups/shared/providers";
export const registry = `${providers}/Microsoft.ContainerRegistry/registries/apps`;
export const checksums = {
  "linux/acr-credential-provider": "a".repeat(64),
  "windows/acr-credential-provider": "b".repeat(64),
};
export const withAcr = { azure: { containerRegistryIds: { apps: registry } }, checksums };

export const nodeOf = (pool) => planOf(withAcr).nodes.find((node) => node.pool === pool);
export const flagOf = ({ kubelet }, name) =>
  kubelet.flags.find((flag) => flag.startsWith(`--image-credential-provider-${name}=`))?.split("=")[1];
export const configOf = (node) => renderNode(node).find((file) => file.path === flagOf(node, "config")).content;
