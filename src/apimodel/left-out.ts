// Gives a note to everything that no rule has read. Notes repeat no value but a name, since any may be a secret.
import { quoted } from "../support/text";
import type { Apimodel } from "./draft";
import type { Field } from "./field";
import type { Rank } from "./notes";

const IDENTITY =
  "The new cluster has managed identities of its own. Give them any role that you gave the old ones, such as for pulling images.";

/** Why a field is left out, by its name. The first match wins. */
const reasons: readonly (readonly [RegExp, Rank, string])[] = [
  [
    /^adminPassword$/i,
    "change",
    "It is a secret, and a new one is generated. To choose it, set admin.windowsPassword: { secret: KEY }.",
  ],
  [/^(servicePrincipalProfile|useManagedIdentity|userAssigned(Client)?ID)$/i, "change", IDENTITY],
  [
    /^(certificateProfile|etcdEncryptionKey)$/i,
    "harmless",
    "It holds secrets, and the new cluster makes its own keys.",
  ],
  [/^secrets$/i, "decide", "Nodes get no certificates from Key Vault. Put them in an image of your own."],
  [/^availabilityProfile$/i, "change", "Each node is a VM of its own, in no scale set. Use zones to spread them."],
  [/^storageProfile$/i, "harmless", "System disks are managed disks. See osDiskType."],
  [
    /^diskSizesGB$/i,
    "decide",
    "The new nodes have no data disks, and no data is copied. Move the data to persistent volumes. For a disk that holds images, set containerdDiskSizeGb.",
  ],
  [/^dataDiskCachingType$/i, "harmless", "The new nodes have no data disks."],
  [/^osDiskCachingType$/i, "harmless", "The package chooses the system disk's caching mode."],
  [
    /UnattendedUpgrades/i,
    "change",
    "Linux nodes keep the image's own setting for unattended upgrades. See docs/linux.md.",
  ],
  [/^enableTelemetry$/i, "harmless", "The package sends no telemetry."],
  [/^(nodes|cores)-per-replica$/i, "harmless", "CoreDNS has a fixed number of replicas. See coreDns.replicas."],
  [/^loadBalancerSku$/i, "change", "Load balancers are always of the Standard SKU."],
  [/^(firstConsecutiveStaticIP|ipAddressCount)$/i, "change", "Azure gives each node one address of the subnet."],
  [/^vnetCidr$/i, "harmless", "Only a range that holds the subnets is needed, as network.nodeCidr."],
  [/^\w*(docker|moby)\w*$/i, "harmless", "Every node runs containerd."],
  [/^(\w*containerd(URL\w*|Version))$/i, "change", "Choose a release with versions.containerd."],
  [/^\w*PauseImage\w*$/i, "harmless", "Nodes use Kubernetes' own pause image. See versions.pause."],
  [
    /^WindowsImageSourceUrl$/i,
    "decide",
    "A VHD cannot be booted directly. Make an image of it, and set the pool's image.id.",
  ],
  [/^windowsRuntimes$/i, "decide", "Windows containers use process isolation. Hyper-V isolation is not set up."],
  [/^(networkMode|windowsSdnPluginURL|azureCNI\w+)$/i, "harmless", "The new cluster uses Calico with VXLAN."],
  [/^(cloudProvider\w+|useInstanceMetadata)$/i, "harmless", "The cloud controller has its own settings."],
  [/^enableIPv6\w*$/i, "decide", "The new cluster is IPv4 only."],
  [
    /^BlockOutboundInternet$/i,
    "decide",
    "Nodes can reach the internet. To stop that, use your own subnet and a mirror.",
  ],
  [/^jumpboxProfile$/i, "decide", "Bring your own bastion, and list its range in azure.adminAllowedCidrs."],
  [/^agentVnetSubnetID$/i, "harmless", "No pool uses this subnet."],
  [
    /^(windows(Publisher|Offer|Sku)|imageVersion|imageReference)$/i,
    "harmless",
    "No pool boots this image. See a pool's image.",
  ],
  [/^enableAHUB$/i, "harmless", "There is no Windows pool. See a pool's hybridBenefit."],
  [/^acceleratedNetworkingEnabled\w*$/i, "harmless", "It is not for this pool's system. See acceleratedNetworking."],
  [/^scaleSetEvictionPolicy$/i, "change", "An evicted spot VM is deallocated, and keeps its disk."],
  [/^kubeProxyMode$/i, "change", "To choose the mode on Linux, set kubeProxy.config.mode."],
  [
    /^containerRuntimeConfig$/i,
    "change",
    "Set containerd's own settings under containerd.linux and containerd.windows.",
  ],
  [/^etcdVersion$/i, "harmless", "Masters run kubeadm's release of etcd. See versions.etcd."],
  [/^\w*kubernetesImageBase\w*$/i, "change", "Images come from Kubernetes' own registry. See mirror.images."],
  [
    /^(customNodesDNS|customSearchDomain)$/i,
    "decide",
    "Nodes use the virtual network's DNS. See coreDns.forwarders for pods.",
  ],
  [/^provisioningScriptsPackageURL$/i, "change", "Nodes are set up by this package's own scripts."],
];

/** Nothing is known of what such a field did, so it is never called harmless. */
const unknown = [undefined, "change", "A cluster file has no such setting."] as const;

function noteExtension(extension: Field): void {
  if (!extension.isSet) return;
  const name = quoted(extension.at("name").text() ?? "");
  extension.note(
    "decide",
    `The extension ${name} is not carried over. Put its script in the pool's steps.beforeJoin or steps.afterJoin.`,
  );
}

function noteCloudFlag(flag: Field): void {
  const gates = flag.key === "--feature-gates" ? `, and with it ${JSON.stringify(flag.text() ?? "")}` : "";
  flag.note(
    "change",
    `This flag is left out${gates}. The cloud controller is a chart. See addons.cloudController.values.`,
  );
}

export function noteLeftOut({ root, properties, kubernetes, master, pools }: Apimodel): void {
  for (const profile of [master, ...pools]) {
    [profile.at("preProvisionExtension"), ...profile.at("extensions").items()].forEach(noteExtension);
  }
  properties.at("extensionProfiles").items().forEach(noteExtension);
  kubernetes.at("cloudControllerManagerConfig").entries().forEach(noteCloudFlag);
  // Even with its fields blank, it says that the cluster was not on Azure itself.
  const cloud = properties.at("customCloudProfile");
  if (cloud.exists)
    cloud.note("decide", "This is left out. Azure Stack is not supported: the result is for Azure itself.");
  // Opened so that each flag gets a note of its own.
  properties.at("featureFlags").entries();

  for (const field of root.unread()) {
    const [, rank, reason] = reasons.find(([pattern]) => pattern.test(field.key)) ?? unknown;
    // A feature that was turned off is no loss.
    field.note(rank === "decide" && field.isFalse ? "harmless" : rank, `This is left out. ${reason}`);
  }
}
