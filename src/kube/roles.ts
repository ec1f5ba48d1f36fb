import type { Api } from "./api";
import { NAMESPACE } from "./namespace";

const RBAC = "rbac.authorization.k8s.io";
export const ROLES = `/apis/${RBAC}/v1/namespaces/${NAMESPACE}/roles`;
export const ROLE_BINDINGS = `/apis/${RBAC}/v1/namespaces/${NAMESPACE}/rolebindings`;

/** For resources of the core API group. */
interface Rule {
  readonly resources: readonly string[];
  readonly resourceNames?: readonly string[];
  readonly verbs: readonly string[];
}

/** Writes a Role and its RoleBinding, both with this name, in the package's namespace. */
export async function putRole(api: Api, name: string, rule: Rule, subject: { kind: "User" | "Group"; name: string }) {
  await api.put(ROLES, { metadata: { name }, rules: [{ apiGroups: [""], ...rule }] });
  await api.put(ROLE_BINDINGS, {
    metadata: { name },
    roleRef: { apiGroup: RBAC, kind: "Role", name },
    subjects: [{ apiGroup: RBAC, ...subject }],
  });
}
