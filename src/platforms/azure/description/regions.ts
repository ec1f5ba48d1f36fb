// What is known of Azure's regions without asking. Azure opens regions and adds zones, so a table can only be behind.
import { distance } from "fastest-levenshtein";
import { isNodePool } from "../../../description/node-pool/kind";
import type { Path, Report } from "../../../support/problems";
import { nearest } from "../../../support/text";
import { AzureCloud } from "./args";
import { type AzureClusterSpec, usesAcr } from "./schema";

const words = (text: string) => text.split(/\s+/);

const regions: Readonly<Record<AzureCloud, { zoned: string[]; unzoned: string[] }>> = {
  [AzureCloud.Public]: {
    zoned:
      words(`australiaeast austriaeast belgiumcentral brazilsouth canadacentral centralindia centralus centraluseuap
      chilecentral denmarkeast eastasia eastus eastus2 eastus2euap francecentral germanywestcentral indonesiacentral
      israelcentral italynorth japaneast japanwest koreacentral malaysiawest mexicocentral newzealandnorth northeurope
      norwayeast polandcentral qatarcentral southafricanorth southcentralus southeastasia spaincentral swedencentral
      switzerlandnorth uaenorth uksouth westeurope westus2 westus3`),
    unzoned: words(`australiacentral australiacentral2 australiasoutheast brazilsoutheast canadaeast francesouth
      germanynorth jioindiacentral jioindiawest koreasouth northcentralus norwaywest southafricawest southindia
      swedensouth switzerlandwest uaecentral ukwest westcentralus westindia westus`),
  },
  [AzureCloud.UsGovernment]: {
    zoned: words("usgovarizona usgovvirginia"),
    unzoned: words("usdodcentral usdodeast usgovtexas"),
  },
  [AzureCloud.China]: {
    zoned: words("chinanorth3"),
    unzoned: words("chinaeast chinaeast2 chinaeast3 chinanorth chinanorth2"),
  },
};

const regionsOf = (cloud: AzureCloud) => [...regions[cloud].zoned, ...regions[cloud].unzoned];
const clouds = Object.values(AzureCloud);

/** Undefined for a region that the table lacks. */
export const cloudOf = (location: string): AzureCloud | undefined =>
  clouds.find((cloud) => regionsOf(cloud).includes(location));

const lettersOf = (name: string) => name.split("").sort().join("");
const digitsOf = (name: string) => name.replace(/\D/g, "");

/**
 * Whether `name` is a typo: an anagram of the region, or one letter away from it. A different number, as in eastus3,
 * may be a real new region.
 */
const isSlipFor = (name: string, region: string) =>
  lettersOf(name) === lettersOf(region) || (distance(name, region) === 1 && digitsOf(name) === digitsOf(region));

/**
 * Only the credential provider, the cloud controller and the disk driver read `azure.cloud`. Pulumi's provider has its
 * own setting.
 */
const usesCloud = (spec: AzureClusterSpec) =>
  usesAcr(spec) || (!isNodePool(spec) && (spec.addons.cloudController.enabled || spec.addons.diskCsi.enabled));

export function checkRegion(spec: AzureClusterSpec, report: Report): void {
  const { location, cloud } = spec.azure;
  const path = ["azure", "location"];
  if (!report.trusts(path)) return;
  const actual = cloudOf(location);
  if (actual === cloud) return;
  if (actual !== undefined) {
    const message = `${location} is a region of ${actual}, and the cloud is ${cloud}. Set this to ${actual}, or choose another location.`;
    report[usesCloud(spec) ? "error" : "warn"](["azure", "cloud"], message);
    return;
  }
  const meant = [cloud, ...clouds].flatMap(regionsOf).find((region) => isSlipFor(location, region));
  if (meant !== undefined) {
    report.error(path, `Azure has no region ${location}. Did you mean ${meant}?`);
    return;
  }
  const near = nearest(location, regionsOf(cloud));
  const fix = near === undefined ? "Check it with `az account list-locations`." : `Did you mean ${near}?`;
  report.warn(path, `${location} is not a known region of ${cloud}, though it may be a new one. ${fix}`);
}

export function checkZones(location: string, zones: readonly string[], path: Path, report: Report): void {
  if (zones.length === 0 || !report.trusts(["azure", "location"])) return;
  const beyond = zones.find((zone) => Number(zone) > 3);
  if (clouds.some((cloud) => regions[cloud].unzoned.includes(location))) {
    report.warn(
      path,
      `${location} has no availability zones, unless they are new. Remove this, or choose another region.`,
    );
  } else if (beyond !== undefined) {
    report.warn(
      path,
      `Nearly every region has only the zones 1, 2 and 3. Check that ${location} has a zone ${beyond}.`,
    );
  }
}
