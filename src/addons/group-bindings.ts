import { NamespacePatch } from "@pulumi/kubernetes/core/v1";
import { ClusterRoleBinding, RoleBinding } from "@pulumi/kubernetes/rbac/v1";
import * as pulumi from "@pulumi/pulumi";
import type { AddonContext } from "./context";

const apiGroup = "rbac.authorization.k8s.io";

/** Gives the sign-in provider's groups their roles. */
export function createGroupBindings(name: string, { spec }: AddonContext, opts: pulumi.CustomResourceOptions) {
  const { oidc, bindings } = spec.access;
  if (oidc === undefined) return [];
  // A patch creates the namespace if it is missing. Unlike a Namespace resource, removing it deletes nothing.
  const namespaces = new Map(
    [...new Set(Object.values(bindings).flatMap((binding) => binding.namespaces ?? []))].map((namespace) => [
      namespace,
      new NamespacePatch(`${name}-access-${namespace}`, { metadata: { name: namespace } }, opts),
    ]),
  );
  const created = Object.entries(bindings).flatMap(([key, binding]): pulumi.Resource[] => {
    const metadata = { name: `hybrid-k8s:access:${key}` };
    const grant = {
      roleRef: { apiGroup, kind: "ClusterRole", name: binding.role },
      subjects: binding.groups.map((group) => ({ apiGroup, kind: "Group", name: oidc.prefix + group })),
    };
    const id = `${name}-access.${key}`;
    if (binding.namespaces === undefined) return [new ClusterRoleBinding(id, { metadata, ...grant }, opts)];
    return [...new Set(binding.namespaces)].map(
      (namespace) =>
        new RoleBinding(
          `${id}.${namespace}`,
          { metadata: { ...metadata, namespace }, ...grant },
          pulumi.mergeOptions(opts, { dependsOn: namespaces.get(namespace) }),
        ),
    );
  });
  return [...namespaces.values(), ...created];
}
