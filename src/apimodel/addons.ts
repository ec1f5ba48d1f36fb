import { quoted } from "../support/text";
import type { JsonObject } from "../support/values";
import { AUTOSCALER } from "./autoscaler";
import { compact, isWindows, type Apimodel, type Draft } from "./draft";

/** aks-engine ran csi-proxy whenever it had a URL, even beside an explicit false. */
export function importCsiProxy({ windows, kubernetes, pools }: Apimodel): JsonObject {
  const url = windows.at("csiProxyURL");
  // The URL may hold a signature, so it is not repeated.
  if (url.isSet)
    url.note(
      "change",
      "A download needs a digest, so the default build is used. To keep yours, set csiProxy.url and sha256.",
    );

  const external = kubernetes.at("useCloudControllerManager");
  const isExternal = external.boolean();
  if (isExternal === false)
    external.note("change", "Kubernetes no longer has Azure built in, so the cloud controller runs anyway.");
  const enabled = windows.at("enableCSIProxy").boolean() ?? (isExternal === true && pools.some(isWindows));
  return enabled || url.isSet ? { enabled: true } : {};
}

/** @param standby What `importAutoscaler` has made of that add-on. */
export function importAddons({ kubernetes }: Apimodel, standby: JsonObject): Draft {
  let replicas: number | undefined;
  let diskCsi: boolean | undefined;
  let metricsServer: boolean | undefined;
  for (const addon of kubernetes.at("addons").items()) {
    const name = addon.at("name").text() ?? "";
    const enabled = addon.at("enabled").boolean();
    if (name === "azuredisk-csi-driver") diskCsi = enabled;
    // aks-engine had it on unless it was turned off.
    else if (name === "metrics-server") metricsServer = enabled !== false || undefined;
    else if (name === "coredns") {
      const least = addon.at("config", "min-replicas");
      replicas = least.number();
      if (least.isSet)
        least.note("change", "This becomes coreDns.replicas, a fixed number: CoreDNS is not scaled automatically.");
      if (enabled === false) addon.at("enabled").note("change", "CoreDNS is part of every cluster, so it runs anyway.");
    } else if (name !== AUTOSCALER) {
      const fix = enabled === false ? "" : " If you need it, install it through the cluster's provider.";
      addon.note(enabled === false ? "harmless" : "decide", `The add-on ${quoted(name)} is not carried over.${fix}`);
    }
  }
  const addons = {
    diskCsi: compact({ enabled: diskCsi }),
    metricsServer: compact({ enabled: metricsServer }),
    standby,
  };
  return { coreDns: compact({ replicas }), addons: compact(addons) };
}
