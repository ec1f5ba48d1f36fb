// What a run sends to the Kubernetes API, and gets back.
import { MemoryCluster } from "../rig/cluster/memory-cluster";
import type { Transport } from "../src/kube/api";
import { patched } from "../test/helpers/clusters";
import { AdapterStack } from "./adapters";
import { describeCluster, type Platform, platforms } from "./clusters";
import { amount, type Figure, ratio } from "./figures";

/** For ten times the nodes. */
const LIMIT = 11;

export interface Traffic {
  requests: number;
  /** Of each request's method, path and body, and of its reply's body. */
  bytes: number;
}

const counting = (transport: Transport, traffic: Traffic): Transport => ({
  server: transport.server,
  async request(method, path, body) {
    traffic.requests++;
    traffic.bytes += Buffer.byteLength(method + path + (body === undefined ? "" : JSON.stringify(body)));
    const reply = await transport.request(method, path, body);
    traffic.bytes += Buffer.byteLength(reply.body);
    return reply;
  },
});

/** Builds a cluster, changes one kubelet setting on every node, and then runs `up` once more. */
export async function measureTraffic(platform: Platform, nodes: number) {
  const cluster = new MemoryCluster();
  const stack = new AdapterStack(cluster);
  async function up(description: object, expectedChanges: number): Promise<Traffic> {
    const traffic = { requests: 0, bytes: 0 };
    const earlier = cluster.tasks.length;
    await stack.up(description, { ...cluster.newRun(), connect: () => counting(cluster.api, traffic) });
    const changes = cluster.tasks.slice(earlier).filter(({ kind }) => kind === "change").length;
    if (changes !== expectedChanges) throw new Error(`The run changed ${changes} nodes, and not ${expectedChanges}.`);
    return traffic;
  }
  const first = describeCluster(platform, nodes);
  const edited = patched(first, { kubelet: { config: { imageGCHighThresholdPercent: 90 } } });
  cluster.installOwnCni();
  await stack.up(first, cluster.newRun());
  return { rollout: await up(edited, nodes), unchanged: await up(edited, 0) };
}

export async function trafficFigures(platform: Platform, few: number, many: number): Promise<Figure[]> {
  const [small, large] = [await measureTraffic(platform, few), await measureTraffic(platform, many)];
  const runs = [
    ["Rollout", small.rollout, large.rollout],
    ["No change", small.unchanged, large.unchanged],
  ] as const;
  const units = [
    ["requests", ({ requests }: Traffic) => requests],
    ["KB", ({ bytes }: Traffic) => bytes / 1000],
  ] as const;
  return runs.flatMap(([run, ofFew, ofMany]) =>
    units.flatMap(([unit, of]) => {
      const perNode = (traffic: Traffic, nodes: number): Figure => ({
        platform: platforms[platform],
        what: `${run}: ${unit} a node`,
        measured: amount(of(traffic), unit),
        baseline: `${nodes} nodes`,
        result: of(traffic) / nodes,
      });
      const what = `${run}: ${unit}, ${many} to ${few} nodes`;
      const growth = ratio(platforms[platform], what, [of(ofMany), of(ofFew)], unit, LIMIT);
      return [perNode(ofFew, few), perNode(ofMany, many), growth];
    }),
  );
}
