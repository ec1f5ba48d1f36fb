// What a Ledger reads from the cluster.
import type { Api } from "../kube/api";
import { type KubeNode, NODES, versionOf } from "../kube/nodes";
import { type KubeadmRecord, readKubeadmRecord } from "./control-plane";
import { readFounding } from "./founding";
import type { Founding } from "./run";

export interface Live extends KubeadmRecord {
  readonly nodes: ReadonlyMap<string, KubeNode>;
  readonly founding?: Founding;
}

export async function readLive(api: Api): Promise<Live> {
  const [nodes, kubeadm, founding] = await Promise.all([
    api.list<KubeNode>(NODES),
    readKubeadmRecord(api),
    readFounding(api),
  ]);
  return { ...kubeadm, nodes: new Map(nodes.map((node) => [node.metadata.name, node])), founding };
}

/** The kubelet versions of those of these nodes that are in the cluster. */
export const versionsOf = (live: Live, names: readonly string[]): string[] =>
  names
    .flatMap((name) => live.nodes.get(name) ?? [])
    .map(versionOf)
    .filter(Boolean);
