// The cluster-autoscaler and the standby service, in one pod on a master.
import { readFileSync } from "node:fs";
import { Deployment } from "@pulumi/kubernetes/apps/v1";
import { ConfigMap, Namespace, Secret } from "@pulumi/kubernetes/core/v1";
import * as pulumi from "@pulumi/pulumi";
import { toYaml } from "../bootstrap/encoding";
import { withAccount } from "../bootstrap/environment";
import { nodeAccounts } from "../cluster/accounts";
import { fixedFlags, givenFlagsOf } from "../description/addons/autoscaler";
import { STANDBY_NAMESPACE } from "../kube/namespace";
import { REACH } from "../lifecycle/standby-service";
import { IDLE_TAINT } from "../lifecycle/standby-state";
import { renewSecondsOf, standbyImagesOf } from "../plan/autoscaler";
import { proxyEnvironment } from "../plan/proxy";
import { reachOf } from "../plan/standby";
import { type Settings, SETTINGS_FILE, SETTINGS_FOLDER, SOCKET, SOCKET_FOLDER } from "../standby/layout";
import { digestOf } from "../support/digest";
import { mapValues, sortedEntries } from "../support/values";
import type { AddonContext } from "./context";
import { masterTolerations, onMasters, skipAwait } from "./placement";
import { ACCOUNT, grantStandbyAccess } from "./standby-access";
import type { Container, Pod } from "./workloads";

const APP = "standby";
const FILES = "/opt/standby";

/** What a platform adds. */
export interface StandbyPart {
  /** The path of its `program.bundle.js`. */
  readonly program: string;
  /** What that program gets as `Settings.platform`. */
  readonly settings: pulumi.Input<object>;
}

function autoscalerFlags({ spec }: AddonContext): string[] {
  const given = givenFlagsOf(spec);
  const flags = {
    "balance-similar-node-groups": ["true"],
    ...given,
    ...mapValues(fixedFlags, ({ value }) => [value]),
    "cloud-provider": ["externalgrpc"],
    "cloud-config": [`${FILES}/autoscaler.yaml`],
    namespace: [STANDBY_NAMESPACE],
    "status-taint": [IDLE_TAINT.key, ...(given["status-taint"] ?? [])],
  };
  return sortedEntries(flags).flatMap(([flag, values]) => values.map((value) => `--${flag}=${value}`));
}

function podOf(context: AddonContext): Pod {
  const images = standbyImagesOf(context.spec);
  const mounts = [
    { name: "files", mountPath: FILES, readOnly: true },
    { name: "socket", mountPath: SOCKET_FOLDER },
  ];
  const securityContext = {
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ["ALL"] },
  };
  const containers: Container[] = [
    {
      name: "service",
      image: images.service,
      command: ["node", `${FILES}/service.js`],
      resources: { requests: { cpu: "20m", memory: "96Mi" } },
      securityContext,
      volumeMounts: [...mounts, { name: "settings", mountPath: SETTINGS_FOLDER, readOnly: true }],
    },
    {
      name: "autoscaler",
      image: images.autoscaler,
      command: ["/cluster-autoscaler", ...autoscalerFlags(context)],
      resources: { requests: { cpu: "50m", memory: "256Mi" } },
      securityContext,
      volumeMounts: mounts,
    },
  ];
  // With the default tolerations, autoscaling and repair would be down for five minutes after this pod's master dies.
  const impatient = ["not-ready", "unreachable"].map((state) => ({
    key: `node.kubernetes.io/${state}`,
    operator: "Exists",
    effect: "NoExecute",
    tolerationSeconds: 60,
  }));
  return {
    containers,
    serviceAccountName: ACCOUNT,
    priorityClassName: "system-cluster-critical",
    nodeSelector: onMasters,
    tolerations: [...masterTolerations(context), ...impatient],
    // The master's own resolver, since CoreDNS may be on the node that needs repair.
    dnsPolicy: "Default",
    securityContext: {
      runAsNonRoot: true,
      runAsUser: 65532,
      runAsGroup: 65532,
      seccompProfile: { type: "RuntimeDefault" },
    },
    volumes: [
      { name: "files", configMap: { name: APP } },
      { name: "settings", secret: { secretName: APP } },
      { name: "socket", emptyDir: { medium: "Memory" } },
    ],
  };
}

function settingsOf(name: string, { spec }: AddonContext, part: StandbyPart): pulumi.Output<string> {
  const { HTTPS_PROXY, NO_PROXY = "" } = proxyEnvironment(spec);
  return pulumi.secret([nodeAccounts(name, spec)?.proxy, part.settings] as const).apply(([account, platform]) => {
    const settings: Settings = {
      renewSeconds: renewSecondsOf(spec),
      proxy: HTTPS_PROXY ? { HTTPS_PROXY: account ? withAccount(HTTPS_PROXY, account) : HTTPS_PROXY, NO_PROXY } : {},
      trustedCertificates: spec.trustedCertificates,
      platform,
    };
    return JSON.stringify(settings);
  });
}

export function createStandby(
  name: string,
  context: AddonContext,
  part: StandbyPart,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  const id = `${name}-standby`;
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  const namespace = new Namespace(
    id,
    {
      metadata: {
        name: STANDBY_NAMESPACE,
        labels,
        annotations: { ...skipAwait, [REACH]: JSON.stringify(reachOf(context.spec)) },
      },
    },
    opts,
  );
  const within = pulumi.mergeOptions(opts, { dependsOn: [namespace] });
  const data = {
    "service.js": readFileSync(part.program, "utf8"),
    // The timeout is long because the service handles calls one at a time, and each lists the cluster's Nodes.
    "autoscaler.yaml": toYaml({ address: `unix:${SOCKET}`, grpc_timeout: "60s" }),
  };
  const metadata = { name: APP, namespace: STANDBY_NAMESPACE };
  const stringData = { [SETTINGS_FILE]: settingsOf(name, context, part) };
  const needed = [
    new ConfigMap(id, { metadata, data }, within),
    new Secret(id, { metadata, stringData }, within),
    ...grantStandbyAccess(name, within),
  ];
  // A changed digest restarts the pod. The settings are left out of it, because a digest could reveal a weak password.
  // The service notices new settings by itself.
  const annotations = { "hybrid-k8s/files": digestOf(data) };
  const template = { metadata: { labels: { app: APP }, annotations }, spec: podOf(context) };
  const spec = { replicas: 1, strategy: { type: "Recreate" }, selector: { matchLabels: { app: APP } }, template };
  const last = pulumi.mergeOptions(within, { dependsOn: needed });
  return [namespace, ...needed, new Deployment(id, { metadata: { ...metadata, annotations: skipAwait }, spec }, last)];
}
