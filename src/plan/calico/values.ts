// The Helm values of Calico's operator: the package's, the platform's and the user's.
import type { ClusterSpec } from "../../description";
import { isDeferred } from "../../description/shape/fields";
import type { Path } from "../../support/problems";
import { isRecord, mergeValues, type Values } from "../../support/values";
import { calicoVersions, pinnedFor } from "../addon-versions";

export const VXLAN_OVERHEAD_BYTES = 50;

/** A Windows node gets one block only. Calico's /26 holds 60 pods there, fewer than the kubelet's default of 110. */
export const BLOCK_SIZE = 25;

export const AUTODETECTION = "installation.calicoNetwork.nodeAddressAutodetectionV4";

export const calicoVersionOf = ({ addons, kubernetesVersion }: ClusterSpec): string =>
  addons.calico.version ?? pinnedFor(calicoVersions, kubernetesVersion);

/** Where a dotted name of the chart's is in a description. */
export const valuePath = (name: string, ...rest: Path): Path => [
  ...["addons", "calico", "values"],
  ...name.split("."),
  ...rest,
];

/** A value by its dotted name. Null removes a value, and all that is within an unknown one is unknown. */
export const valueIn = (values: unknown, name: string): unknown =>
  name
    .split(".")
    .reduce((at, key) => (isDeferred(at) ? at : isRecord(at) ? (at[key] ?? undefined) : undefined), values);

/** The ways of finding a node's address that are turned on. The operator takes one. */
export const methodsIn = (autodetection: unknown): string[] =>
  ["kubernetes", "interface", "skipInterface", "canReach", "cidrs", "firstFound"].filter((method) => {
    const value = isRecord(autodetection) && autodetection[method];
    return Array.isArray(value) ? value.length > 0 : Boolean(value) && !isDeferred(value);
  });

function ownValues({ network, platform }: ClusterSpec, apiHost: unknown, installation: Values): Values {
  return {
    // Calico for Windows starts before kube-proxy, so it cannot use the API server's Service.
    kubernetesServiceEndpoint: { host: apiHost, port: "6443" },
    installation: {
      cni: { type: "Calico", ipam: { type: "Calico" } },
      serviceCIDRs: [network.serviceCidr],
      calicoNetwork: {
        bgp: "Disabled",
        windowsDataplane: "HNS",
        mtu: platform.addons.underlayMtu - VXLAN_OVERHEAD_BYTES,
        ipPools: [{ cidr: network.podCidr, blockSize: BLOCK_SIZE, encapsulation: "VXLAN", natOutgoing: "Enabled" }],
      },
      ...installation,
    },
    // The operator reads strict affinity through this server before it starts Calico on Windows.
    apiServer: { enabled: true },
    // Flow logs and their web page: more pods on small masters, and none that networking needs.
    goldmane: { enabled: false },
    whisker: { enabled: false },
  };
}

const without = (values: Values, [first, ...rest]: readonly string[]): Values =>
  Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) => {
      if (key !== first) return [[key, value]];
      return rest.length > 0 && isRecord(value) ? [[key, without(value, rest)]] : [];
    }),
  );

/** `placement` is added to the Installation. No check reads it or `apiHost`. */
export function calicoValuesOf(spec: ClusterSpec, apiHost: unknown = "api", placement: Values = {}): Values {
  const { values } = spec.addons.calico;
  const ours = mergeValues(ownValues(spec, apiHost, placement), spec.platform.addons.calicoValues);
  const hasOwnMethod = methodsIn(valueIn(values, AUTODETECTION)).length > 0;
  return mergeValues(hasOwnMethod ? without(ours, AUTODETECTION.split(".")) : ours, values);
}
