// What kubectl needs of the simulated API beside its verbs: discovery, and the table of Nodes.
import type { Props } from "../providers/provider";

const kinds: Record<string, string[]> = {
  v1: ["Node", "Namespace", "Pod", "ConfigMap", "Secret"],
  "batch/v1": ["Job"],
  "coordination.k8s.io/v1": ["Lease"],
};

const resourceOf = (kind: string) => ({
  kind,
  name: `${kind.toLowerCase()}s`,
  singularName: kind.toLowerCase(),
  namespaced: !["Node", "Namespace"].includes(kind),
  verbs: ["create", "delete", "get", "list", "patch", "update"],
});

/** Undefined for any other path. */
export function discoveryAt(pathname: string): Props | undefined {
  if (pathname === "/api") return { kind: "APIVersions", versions: ["v1"] };
  if (pathname === "/apis") {
    const groups = Object.keys(kinds)
      .filter((groupVersion) => groupVersion.includes("/"))
      .map((groupVersion) => ({ name: groupVersion.split("/")[0], versions: [{ groupVersion, version: "v1" }] }));
    return { kind: "APIGroupList", apiVersion: "v1", groups };
  }
  const groupVersion = pathname.replace(/^\/apis?\//, "");
  const resources = kinds[groupVersion]?.map(resourceOf);
  return resources && { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources };
}

function nodeCells({ metadata, spec, status }: Props): string[] {
  const isReady = status.conditions?.some((it: Props) => it.type === "Ready" && it.status === "True");
  const roles = Object.keys(metadata.labels).flatMap((key) => /^node-role\.kubernetes\.io\/(.+)/.exec(key)?.[1] ?? []);
  return [
    metadata.name,
    `${isReady ? "Ready" : "NotReady"}${spec.unschedulable ? ",SchedulingDisabled" : ""}`,
    roles.join() || "<none>",
    status.nodeInfo.kubeletVersion,
  ];
}

/** The real server's columns, but for the age. */
export const nodeTable = (nodes: Props[]): Props => ({
  kind: "Table",
  apiVersion: "meta.k8s.io/v1",
  columnDefinitions: ["Name", "Status", "Roles", "Version"].map((name) => ({ name, type: "string" })),
  rows: nodes.map((object) => ({ cells: nodeCells(object), object })),
});
