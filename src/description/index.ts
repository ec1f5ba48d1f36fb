import type { z } from "zod";
import type { Path, Report } from "../support/problems";
import { isRecord } from "../support/values";
import {
  AZURE_SPARE_ADDRESSES,
  azureClusterSchema,
  type AzureClusterSpec,
  checkAzure,
} from "../platforms/azure/description/schema";
import { isVSphere } from "./node-pool/kind";
import { checkNetwork } from "./network";
import { checkRules, countNodes } from "./rules";
import { salvageShape } from "./shape";
import { standIn, standInBlocks } from "./shape/placeholders";
import {
  VSPHERE_SPARE_ADDRESSES,
  vsphereClusterSchema,
  type VSphereClusterSpec,
} from "../platforms/vsphere/description/schema";
import { type PlatformName, separatePlatform } from "./platform-choice";
import { checkVSphere } from "../platforms/vsphere/description/rules";

export type { AzureClusterSpec, PlatformName, VSphereClusterSpec };
export type { ClusterSpec } from "./schema";

export interface PlatformSpecs {
  azure: AzureClusterSpec;
  vsphere: VSphereClusterSpec;
}

const schemas: { [Name in PlatformName]: z.ZodType<PlatformSpecs[Name]> } = {
  azure: azureClusterSchema,
  vsphere: vsphereClusterSchema,
};

/**
 * Checks a description and fills its defaults. When the report holds errors afterwards, the result is good only for
 * finding more of them.
 *
 * @param expected The only platform that will do. By default, the description decides.
 */
export function checkClusterSpec<Name extends PlatformName = PlatformName>(
  input: unknown,
  report: Report,
  expected?: Name,
): PlatformSpecs[Name] | undefined {
  const { platform, description, problems } = separatePlatform(input, expected);
  const schema = schemas[platform as Name];
  const spec = salvageShape(schema, description, { ...standIn, [platform]: standInBlocks[platform] }, report);
  for (const { path, message } of problems) report.error(path, message);
  if (spec === undefined || !isRecord(input)) return undefined;
  report.distrust(report.errors.map(({ path }): Path => path));
  checkRules(spec, report);
  checkPlatform(spec, isRecord(input.network) && Boolean(input.network.nodeCidr), report);
  return spec;
}

function checkPlatform(spec: PlatformSpecs[PlatformName], hasNodeCidr: boolean, report: Report): void {
  if (isVSphere(spec)) checkVSphere(spec, report);
  else checkAzure(spec, report);
  const spare = isVSphere(spec) ? VSPHERE_SPARE_ADDRESSES : AZURE_SPARE_ADDRESSES;
  if (report.trusts(["network"])) checkNetwork(spec.network, countNodes(spec), spare, report);
  if (!isVSphere(spec) && spec.azure.subnetId !== undefined && !hasNodeCidr) {
    const [path, fix] = [["network", "nodeCidr"], "Set this to its range."];
    if (spec.proxy) report.error(path, `Traffic within your subnet would go to the proxy. ${fix}`);
    else report.warn(path, `Your subnet cannot be checked for size or overlaps. ${fix}`);
  }
}
