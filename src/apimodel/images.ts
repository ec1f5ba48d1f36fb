import { WindowsVersion } from "../description/args";
import { quoted } from "../support/text";
import type { JsonObject } from "../support/values";
import { compact, type Draft } from "./draft";
import type { Field } from "./field";

/** A managed or gallery image of the user's own. */
export function importOwnImage(reference: Field): JsonObject | undefined {
  if (!reference.isSet) return undefined;
  const [subscription, group, gallery, name, version] = [
    "subscriptionId",
    "resourceGroup",
    "gallery",
    "name",
    "version",
  ].map((key) => reference.at(key).text());
  if (!subscription || !group || !name) {
    reference.note(
      "decide",
      "This does not give the image's whole id, so the default image is used. Set image.id to keep yours.",
    );
    return undefined;
  }
  reference.note(
    "decide",
    "This becomes image.id. Check that its system is still supported and, on Windows, set windowsVersion.",
  );
  const image = gallery
    ? `galleries/${gallery}/images/${name}${version ? `/versions/${version}` : ""}`
    : `images/${name}`;
  return { id: `/subscriptions/${subscription}/resourceGroups/${group}/providers/Microsoft.Compute/${image}` };
}

export function noteDistro(distro: Field): void {
  const name = distro.text();
  if (name !== undefined)
    distro.note("change", `The image ${quoted(name)} is not carried over. The default is Ubuntu 24.04.`);
}

/** Semi-annual releases, images with Docker in them and aks-engine's own are no longer published. */
const retiredImage = /SemiAnnual|with-Containers|microsoft-aks|aks-windows/i;

/** The fields of every Windows pool that say what it boots. */
export function importWindowsImage(windows: Field): Draft {
  const own = importOwnImage(windows.at("imageReference"));
  if (own) return { image: own };

  const skuField = windows.at("windowsSku");
  const sku = skuField.text();
  if (sku === undefined) {
    skuField.note(
      "decide",
      "Windows pools get Windows Server 2022, and container images must be built for that release. To choose another, set windowsVersion.",
    );
    return {};
  }
  const publisher = windows.at("windowsPublisher").text() ?? "MicrosoftWindowsServer";
  const offer = windows.at("windowsOffer").text() ?? "WindowsServer";
  const version = windows.at("imageVersion").text();
  const windowsVersion = Object.values(WindowsVersion).find((year) => sku.includes(year));
  const urn = [publisher, offer, sku, version ?? "latest"].join(":");
  if (windowsVersion && !retiredImage.test(urn))
    return { windowsVersion, image: compact({ publisher, offer, sku, version }) };

  const cause = retiredImage.test(urn) ? "is retired" : "names no supported release";
  const effect = `Windows pools get the default image of Windows Server ${windowsVersion ?? "2022"}`;
  skuField.note(
    "decide",
    `The image ${JSON.stringify(urn)} ${cause}. ${effect}, and container images must be built for that release.`,
  );
  return { windowsVersion };
}
