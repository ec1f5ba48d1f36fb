// What an apimodel never had to say, because aks-engine did it by default, and the new cluster does otherwise.
import { isWindows, type Apimodel } from "./draft";

export function noteChangedDefaults({ kubernetes, master, pools, windows }: Apimodel): void {
  const hasWindows = pools.some(isWindows);
  const runtime = kubernetes.at("containerRuntime");
  if (runtime.text()?.toLowerCase() === "containerd")
    runtime.note("harmless", "This is left out. Every node runs containerd.");
  else {
    const old = runtime.isSet
      ? "This is left out. Every node runs containerd."
      : "Every node runs containerd, where the default was Docker.";
    runtime.note("change", `${old} Pods that mount Docker's socket will not find it.`);
  }

  const distro = master.at("distro");
  if (!distro.isSet && !master.at("imageReference").isSet)
    distro.note("change", "The default image is now Ubuntu 24.04.");

  const ssh = windows.at("sshEnabled");
  if (hasWindows && !ssh.isSet)
    ssh.note("change", "Windows nodes ran SSH by default, and no longer do. See windows.openSsh.");

  const addons = kubernetes.at("addons");
  if (!addons.items().some((addon) => addon.at("name").text() === "metrics-server")) {
    addons.noteBeside(
      "change",
      "The new cluster has none of aks-engine's default add-ons. For metrics-server, which a HorizontalPodAutoscaler needs, " +
        "set addons.metricsServer.enabled. Install others through the cluster's provider.",
    );
  }

  const onWindows = hasWindows ? " On Windows, those defaults let the kubelet evict pods." : "";
  kubernetes
    .at("kubeletConfig")
    .noteBeside(
      "change",
      `Kubelet flags that are not set get this package's defaults, which \`plan --json\` shows.${onWindows}`,
    );
}
