// Settings that are likely to break a node, or that have no effect. They are warnings, because they can be right.
import { isSliceName, reservedSlice } from "./host";
import { hasManagers, pinsMemory, WINDOWS_MANAGERS } from "./resource-managers";
import { tableMinorOf } from "./tables";
import type { Check } from "./view";

/** Settings that name a file or folder which setup does not create. The kubelet exits if it is missing. */
const neededFiles = [
  ...["tlsCertFile", "tlsPrivateKeyFile", "--experimental-mounter-path"],
  ...["--image-credential-provider-config", "--image-credential-provider-bin-dir"],
];

const host: Check = function* (view) {
  const { hasSteps, os } = view.context;
  const lacks = (what: string) =>
    `The kubelet exits unless the image has ${what}. If it does not, make it in a beforeJoin step.`;
  if (hasSteps) return;
  for (const name of neededFiles) if (view.isSet(name)) yield [lacks("this path"), name];
  if (!/^(\/(run|tmp|var\/(run|lock|tmp|lib\/kubelet)|run\/lock)\/[^/]+)?$/.test(view.text("--lock-file")))
    yield [lacks("this file's folder"), "--lock-file"];
  if (!["", view.text("containerRuntimeEndpoint")].includes(view.text("imageServiceEndpoint")))
    yield [lacks("a service at this endpoint"), "imageServiceEndpoint"];
  if (os === "windows") return;
  const ids = view.number("userNamespaces.idsPerPod", 65_536);
  // Before 1.35, the kubelet's own range starts at 65536 whatever this is.
  if (
    ids > 65_536 &&
    view.gate("UserNamespacesSupport") &&
    (tableMinorOf(view.context.kubernetesVersion) < 35 || 2 ** 32 % ids !== 0)
  )
    yield [lacks("a user named kubelet, whose subordinate ids are a multiple of this"), "userNamespaces.idsPerPod"];
  if (!/^(\/(etc|etc\/kubernetes|run\/systemd\/resolve)\/resolv\.conf|\/dev\/null)?$/.test(view.text("resolvConf")))
    yield ["No pod starts unless the image has this file. If it does not, make it in a beforeJoin step.", "resolvConf"];
  for (const owner of ["kube", "system"]) {
    const [cgroup, slice] = [`${owner}ReservedCgroup`, reservedSlice(view.text(`${owner}ReservedCgroup`))];
    const isEnforced = view
      .list("enforceNodeAllocatable")
      .some((level) => typeof level === "string" && level.startsWith(`${owner}-reserved`));
    if (isEnforced && isSliceName(slice) && slice !== "system.slice")
      yield [
        `The node makes ${slice}, but its services run in system.slice, so this limits nothing. Move them in a beforeJoin step.`,
        cgroup,
      ];
  }
};

/** How long the controller manager waits for a heartbeat by default. A kubelet sends four per Lease duration. */
const GRACE_SECONDS = 50;

const cluster: Check = function* (view) {
  if (/^\/(etc\/|run\/systemd\/resolve\/stub-)resolv\.conf$/.test(view.text("resolvConf")))
    yield [
      "With systemd-resolved, as on Ubuntu, this file names 127.0.0.53, and CoreDNS stops on a loop. Remove this.",
      "resolvConf",
    ];
  if (/^(127\.|[0:]+1$)/.test(view.text("address")))
    yield ["The API server cannot reach a kubelet on loopback, so logs and exec fail. Remove this.", "address"];
  if (view.is("enableDebuggingHandlers", false))
    yield [
      "Without these handlers, logs and exec fail, and so do the commands logs and backup.",
      "enableDebuggingHandlers",
    ];
  if (view.is("enableControllerAttachDetach", false))
    yield [
      "The kubelet cannot attach a CSI volume itself, so pods with disks would not start. Remove this.",
      "enableControllerAttachDetach",
    ];
  if (view.number("nodeLeaseDurationSeconds", 0) >= 4 * GRACE_SECONDS)
    yield [
      `The kubelet reports four times in this span, and by default a node is NotReady after ${GRACE_SECONDS} s of silence. Lower it, or raise the controller manager's node-monitor-grace-period.`,
      "nodeLeaseDurationSeconds",
    ];
  if (pinsMemory(view) && hasManagers(view) && /^(?!(0|100)%).*%$/.test(view.text("evictionHard.memory.available")))
    yield [
      "The kubelet exits unless reservedMemory holds this share to the byte. Give an amount, such as 500Mi.",
      "evictionHard.memory.available",
    ];
};

const metrics: Check = function* (view) {
  if (!view.context.metricsServer) return;
  const lost = "so these nodes and their pods have no metrics";
  if (view.isSet("tlsCertFile"))
    yield [
      `The kubelet serves this certificate, and metrics-server trusts only the cluster's CA, ${lost} unless that signed it. Remove this.`,
      "tlsCertFile",
    ];
  else if (view.is("serverTLSBootstrap", false))
    yield [
      `metrics-server refuses a certificate that a kubelet signed itself, ${lost}. Remove this.`,
      "serverTLSBootstrap",
    ];
};

const periods = [
  "httpCheckFrequency",
  "cpuManagerReconcilePeriod",
  "nodeStatusUpdateFrequency",
  "nodeStatusReportFrequency",
  "evictionPressureTransitionPeriod",
];

const limits: Check = function* (view) {
  for (const name of periods)
    if (view.seconds(name) < 0)
      yield ["This is negative, so the kubelet would never pause. Give a duration such as 10s.", name];
  const [timeout, files] = [view.seconds("runtimeRequestTimeout"), view.number("maxOpenFiles", 0)];
  if (timeout > 0 && timeout < 10)
    yield [
      "Pods fail, or the kubelet exits, when containerd takes longer than this. The default is 2m.",
      "runtimeRequestTimeout",
    ];
  if (files > 0 && files < 1024)
    yield ["Pods fail, or the kubelet exits, when it runs out of files. The default is 1000000.", "maxOpenFiles"];
};

const withoutEffect: Check = function* (view) {
  if (view.context.os !== "windows") return;
  if (view.isSet("readOnlyPort"))
    yield [
      "Windows' firewall keeps this port closed, since it asks for no credentials. Open it in a beforeJoin step if you need it.",
      "readOnlyPort",
    ];
  for (const policy of hasManagers(view) ? [] : ["cpuManagerPolicy", "memoryManagerPolicy", "topologyManagerPolicy"]) {
    // The cluster's settings may be meant for its Linux nodes.
    if (!/^(none)?$/i.test(view.text(policy)) && view.merged.under(policy)[0]?.source === "pool")
      yield [`On Windows this has no effect without the feature gate ${WINDOWS_MANAGERS}.`, policy];
  }
};

export const cautions = [host, cluster, metrics, limits, withoutEffect];
