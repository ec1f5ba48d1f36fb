// The shape and the defaults of the fields that every platform shares. args/ documents them.
import { z } from "zod";
import { minorNumberOf, minorOf } from "../support/versions";
import { supportedMinors } from "../kubelet";
import type { Platform } from "../platform";
import { quoted } from "../support/text";
import { accessFields } from "./control-plane/access";
import { admin } from "./accounts/admin";
import { Hardening, OperatingSystem, Replacement, WindowsVersion } from "./args";
import { controlPlaneSettingsFields } from "./control-plane";
import { clusterDns } from "./addons/core-dns";
import { domain } from "./accounts/domain";
import { egressFields } from "./network/egress";
import * as field from "./shape/fields";
import { flag, matching, revision, section, wholeNumber } from "./shape/fields";
import { gmsa } from "./addons/gmsa";
import { repairTimes } from "./addons/standby";
import { network } from "./network";
import { etcdSnapshots, snapshotName } from "./snapshots";

export const MAX_NODES = 5000;

export const canMutatePods = (kubernetesVersion: string): boolean => minorNumberOf(kubernetesVersion) >= 36;

const withoutV = (version: string) => version.replace(/^v/i, "");

const kubernetesVersion = field
  .checked((written) => {
    const version = withoutV(written);
    const range = `${String(supportedMinors[0])} to ${String(supportedMinors.at(-1))}`;
    if (!/^\d+\.\d+\.(0|[1-9]\d{0,2})$/.test(version)) {
      return `${quoted(written)} is not a whole release. Give all three numbers, such as 1.34.3, from ${range}.`;
    }
    return supportedMinors.includes(minorOf(version))
      ? undefined
      : `This package does not know ${version}. Use ${range}.`;
  })
  .transform(withoutV);

const release = matching(/^v?\d+\.\d+\.\d+(-[\w.]+)?$/, "a release such as 1.2.3").transform(withoutV);
const imageTag = matching(/^\w[\w.-]{0,127}$/, "an image tag, such as 3.10.1");

function lowerCaseName(maxLength: number) {
  return matching(
    new RegExp(`^[a-z]([a-z0-9-]{0,${maxLength - 2}}[a-z0-9])?$`),
    `up to ${maxLength} lower-case letters, digits and hyphens, starting with a letter and not ending with a hyphen`,
  );
}

export const clusterName = lowerCaseName(32);
export const poolName = lowerCaseName(24);

const kubelet = section({
  config: field.freeForm.optional(),
  flags: field.freeForm.optional(),
  allowUnknown: z.array(field.text).optional(),
}).prefault({});

const containerdConfig = field.freeForm
  .refine(
    (config) => !("version" in config) || config.version === 2,
    "The package writes version 2. Remove version, and use that format's names.",
  )
  .refine(
    (config) => !/[:,[]null[,}\]]/.test(JSON.stringify(config)),
    "TOML has no empty value. Give one, or remove the key.",
  )
  .default({});

const chartFields = {
  version: matching(/^v?\d+\.\d+\.\d+[\w.+-]*$/, "a chart version, such as 1.2.3").optional(),
  values: field.freeForm.default({}),
};

const chartAddon = section({ enabled: flag.default(true), ...chartFields }).prefault({});

const addons = section({
  calico: chartAddon,
  windowsKubeProxy: section({ enabled: flag.optional(), image: field.imageReference.optional() }).prefault({}),
  cloudController: chartAddon,
  diskCsi: chartAddon,
  osPolicies: section({ refuseMismatch: flag.default(true), deriveSelector: flag.optional() }).prefault({}),
  gmsa: gmsa.prefault({}),
  metricsServer: section({ enabled: flag.default(false), ...chartFields }).prefault({}),
  standby: section({
    enabled: flag.optional(),
    image: field.imageReference.optional(),
    autoscalerImage: field.imageReference.optional(),
    autoscalerFlags: field.freeForm.default({}),
  }).prefault({}),
  servingCertificateApprover: flag.default(false),
}).transform(({ windowsKubeProxy, ...others }) => ({
  ...others,
  windowsKubeProxy: { ...windowsKubeProxy, enabled: windowsKubeProxy.enabled ?? others.calico.enabled },
}));

const seconds = wholeNumber(1, 86_400);

const step = section({
  name: lowerCaseName(32),
  script: field.checked((script) => {
    if (script.trim() === "") return "This is empty. Give the script's text.";
    return script.includes("\0")
      ? "This holds a NUL character, as text read from a UTF-16 file does. Save it as UTF-8."
      : undefined;
  }),
  timeoutSeconds: seconds.default(900),
});

const steps = z
  .array(step)
  .refine((list) => new Set(list.map(({ name }) => name)).size === list.length, "Two steps have one name. Rename one.")
  .default([]);

const groupFields = {
  namePrefix: lowerCaseName(58).optional(),
  labels: field.labels.default({}),
  taints: z.array(field.taint).optional(),
  revision: revision.default(0),
  nodes: z
    .record(
      matching(/^(0|[1-9]\d{0,3})$/, "a node's index, such as 0"),
      section({ revision: revision.optional(), removed: flag.optional() }),
    )
    .default({}),
  osDiskSizeGb: wholeNumber(30, 4095).optional(),
  containerdDiskSizeGb: wholeNumber(30, 4095).optional(),
  steps: section({ beforeJoin: steps, afterJoin: steps }).prefault({}),
  kubelet,
};

const MASTER_COUNTS = [1, 3, 5];

export const controlPlaneFields = {
  ...groupFields,
  ...controlPlaneSettingsFields,
  count: wholeNumber(0, MAX_NODES)
    .refine(
      (count) => MASTER_COUNTS.includes(count),
      "etcd needs an odd number of masters to keep a majority. Use 1, 3 or 5.",
    )
    .meta({ choices: MASTER_COUNTS })
    .default(1),
};

export const poolFields = {
  ...groupFields,
  os: field.oneOf(OperatingSystem),
  kubernetesVersion: kubernetesVersion.optional(),
  count: wholeNumber(0, MAX_NODES).default(1),
  maxUnavailable: wholeNumber(1, MAX_NODES).default(1),
  replacement: field.oneOf(Replacement).optional(),
  maxSurge: wholeNumber(1, MAX_NODES).optional(),
  autoscale: section({ minCount: wholeNumber(0, MAX_NODES) }).optional(),
  repair: section({
    enabled: flag.default(false),
    notReadySeconds: seconds.default(repairTimes.notReadySeconds),
    restartSeconds: seconds.default(repairTimes.restartSeconds),
  }).optional(),
  windowsVersion: field.oneOf(WindowsVersion).optional(),
  domain: domain.optional(),
};

/** The fields that a cluster and a node pool component have in common. */
export const nodeFields = {
  kubernetesVersion,
  admin,
  hardening: field
    .oneOf(Hardening)
    .default(Hardening.None)
    .transform((name) => (name === Hardening.None ? undefined : name)),
  network: network.prefault({}),
  kubelet,
  containerd: section({ linux: containerdConfig, windows: containerdConfig }).prefault({}),
  windows: section({ automaticUpdates: flag.default(false), openSsh: flag.default(false) }).prefault({}),
  csiProxy: section({
    enabled: flag.default(false),
    url: field.httpUrl.optional(),
    sha256: field.sha256.optional(),
  }).prefault({}),
  versions: section({
    containerd: release.optional(),
    runc: release.optional(),
    cniPlugins: release.optional(),
    acrCredentialProvider: release.optional(),
    pause: imageTag.optional(),
    etcd: imageTag.optional(),
  }).prefault({}),
  checksums: z.record(z.string(), field.sha256).default({}),
  ...egressFields,
  timeouts: section({
    joinSeconds: seconds.default(1800),
    readySeconds: seconds.default(1800),
    drainSeconds: seconds.default(600),
    changeSeconds: seconds.default(1800),
  }).prefault({}),
  rollout: section({
    maxUnavailable: wholeNumber(1, MAX_NODES).default(5),
    timeBudgetSeconds: seconds.optional(),
  }).prefault({}),
};

export const clusterFields = {
  ...nodeFields,
  ...accessFields,
  name: clusterName,
  kubeProxy: section({ config: field.freeForm.default({}) }).prefault({}),
  coreDns: clusterDns.prefault({}),
  addons: addons.prefault({}),
  etcdSnapshots,
  restore: section({ snapshot: snapshotName, revision: revision.default(0) }).optional(),
};

type Checked<Fields extends z.ZodRawShape> = z.output<z.ZodObject<Fields>>;

/** Each platform's schema adds `zones`, with its own rule for their names. */
interface Zoned {
  zones: string[];
}

export type PoolSpec = Checked<typeof poolFields> & Zoned;

/** The part of a checked description that is the same on every platform, with its defaults filled. */
export interface ClusterSpec extends Checked<typeof clusterFields> {
  readonly platform: Platform;
  controlPlane: Checked<typeof controlPlaneFields> & Zoned;
  pools: Record<string, PoolSpec>;
}
