// The clusters that are measured: three masters, and the other nodes split between a Linux and a Windows pool.
import { azureCluster, vsphereCluster } from "../test/helpers/clusters";

export const platforms = { azure: "Azure", vsphere: "vSphere" } as const;
export type Platform = keyof typeof platforms;

const MASTERS = 3;

/** Has a /24 for each of a thousand nodes. */
const podCidr = "10.244.0.0/14";

export function describeCluster(platform: Platform, nodes: number): object {
  const linux = Math.floor((nodes - MASTERS) / 2);
  const [lin, win] = [{ count: linux }, { count: nodes - MASTERS - linux }];
  if (platform === "azure") return azureCluster({ network: { podCidr }, pools: { lin, win } });
  // Only the API's address is ever connected to, and the rig leads that to loopback.
  return vsphereCluster({
    network: { nodeCidr: "192.0.0.0/16", podCidr },
    pools: {
      lin: { ...lin, addresses: ["192.0.16.1-192.0.19.254"] },
      win: { ...win, addresses: ["192.0.32.1-192.0.35.254"] },
    },
  });
}
