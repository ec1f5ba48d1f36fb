import type { Props } from "../../rig/providers/provider";
import { checkCluster } from "../../src/platforms";
import { InvalidInputError, type Problem } from "../../src/support/problems";

export const sshKey =
  "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAICVuv4H9Om9JdUkS+XO5HNsJ5m1nX2c4zHK6wFJ64OdD ops@example.test";

const isObject = (value: unknown) => value !== null && typeof value === "object" && value.constructor === Object;

/** JSON merge patch: objects merge, null deletes, anything else replaces. */
export function patched(base: Props, patch: Props): Props {
  if (!isObject(patch)) return patch;
  const merged = Object.entries({ ...(isObject(base) ? base : {}), ...patch });
  return Object.fromEntries(
    merged
      .filter(([, value]) => value !== null)
      .map(([key, value]) => [key, key in patch ? patched(base?.[key], value) : value]),
  );
}

/** A valid description of three masters, two Linux agents and two Windows agents, with changes. */
export const azureCluster = (patch = {}) =>
  patched(
    {
      name: "demo",
      kubernetesVersion: "1.34.3",
      azure: { location: "westeurope", apiAllowedCidrs: ["203.0.113.0/24"] },
      admin: { username: "ops", sshPublicKeys: [sshKey] },
      controlPlane: { count: 3 },
      pools: { lin: { os: "linux", count: 2 }, win: { os: "windows", count: 2 } },
    },
    patch,
  );

/** Options for fast-check: the same cases on every run. */
export const seeded = { seed: 20261225, numRuns: 100 };

export const planOf = (patch = {}) => checkCluster(azureCluster(patch)).plan;

const asLines = (problems: readonly Problem[]) => problems.map(({ path, message }) => `${path.join(".")}: ${message}`);

export const warningsOf = (description: unknown) => asLines(checkCluster(description).warnings);

/** Each error as "path: message". Empty when the description is accepted. */
export function errorsOf(description: unknown) {
  try {
    checkCluster(description);
    return [];
  } catch (error) {
    if (!(error instanceof InvalidInputError)) throw error;
    return asLines(error.problems);
  }
}

/** The same cluster on vSphere. The masters and the Windows agents have static addresses. */
export const vsphereCluster = (patch = {}) =>
  patched(
    azureCluster({
      azure: null,
      vsphere: {
        server: "vcenter.example.test",
        username: "svc@vsphere.local",
        password: "vCenter-pa55word",
        thumbprint: Array(20).fill("AB").join(":"),
        datacenter: "dc1",
        computeCluster: "cluster1",
        datastore: "ds1",
        network: "vm-network",
        templates: { linux: "ubuntu-2404", windows: "windows-2022" },
        controlPlaneVip: "192.0.2.5",
        gateway: "192.0.2.1",
        dnsServers: ["192.0.2.2"],
      },
      network: { nodeCidr: "192.0.2.0/24" },
      controlPlane: { addresses: ["192.0.2.10-192.0.2.19"] },
      pools: { win: { addresses: ["192.0.2.50-192.0.2.59"] } },
    }),
    patch,
  );

const group = "/subscriptions/0/resourceGroups/demo/providers/Microsoft.Network";

/** A valid node pool of two Windows agents for `azureCluster`, but for its kubeconfig. */
export const azureNodePool = (patch = {}) =>
  patched(
    {
      name: "more",
      kubernetesVersion: "1.34.3",
      cluster: { name: "demo", kubeconfig: "-" },
      admin: { username: "ops", sshPublicKeys: [sshKey] },
      azure: { location: "westeurope", resourceGroupName: "demo", subnetId: `${group}/virtualNetworks/v/subnets/s` },
      pool: { os: "windows", count: 2 },
    },
    patch,
  );

/** The same for `vsphereCluster`. */
export function vsphereNodePool(patch = {}) {
  const { vsphere, network } = vsphereCluster({ vsphere: { thumbprint: null, controlPlaneVip: null } });
  return patched(
    azureNodePool({ azure: null, vsphere, network, pool: { addresses: ["192.0.2.70-192.0.2.79"] } }),
    patch,
  );
}
