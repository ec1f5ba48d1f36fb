// The shape of a node pool's description, and how it becomes that of a cluster without masters. pool-args.ts documents
// the fields.
import type { z } from "zod";
import type { Path, Report } from "../../support/problems";
import {
  azureClusterSchema,
  type AzureClusterSpec,
  azurePool,
  checkAzureAgents,
  placeFields,
  resourceId,
} from "../../platforms/azure/description/schema";
import { checked, deferrable, flag, section } from "../shape/fields";
import { checkNetwork } from "../network";
import { checkRules, countNodes } from "../rules";
import { clusterName, type ClusterSpec, nodeFields, poolName, type PoolSpec } from "../schema";
import { salvageShape } from "../shape";
import { standIn, standInBlocks } from "../shape/placeholders";
import {
  vcenterFields,
  vsphereClusterSchema,
  type VSphereClusterSpec,
  vspherePool,
} from "../../platforms/vsphere/description/schema";
import { checkVSphereMachines } from "../../platforms/vsphere/description/rules";

const nodePoolFields = {
  ...nodeFields,
  name: poolName,
  cluster: section({
    name: clusterName,
    kubeconfig: deferrable(checked((text) => (text === "" ? "This is empty. Give the kubeconfig's text." : undefined))),
    cloudController: flag.default(true),
    hasCni: flag.default(true),
    servingCertificateApprover: flag.default(false),
  }),
};

export const azureNodePoolSchema = section({
  ...nodePoolFields,
  azure: section({
    ...placeFields,
    applicationSecurityGroupId: resourceId("applicationSecurityGroups").optional(),
    networkSecurityGroupId: resourceId("networkSecurityGroups").optional(),
    agentIdentityId: resourceId("userAssignedIdentities").optional(),
    ipForwarding: flag.default(false),
  }),
  pool: azurePool,
});

export const vsphereNodePoolSchema = section({ ...nodePoolFields, vsphere: section(vcenterFields), pool: vspherePool });

type Written = z.output<z.ZodObject<typeof nodePoolFields>> & { pool: PoolSpec };
type AzureWritten = z.output<typeof azureNodePoolSchema>;

export interface NodePoolSpec extends ClusterSpec {
  readonly poolName: string;
  readonly cluster: Written["cluster"];
}

export interface NodePoolSpecs {
  azure: NodePoolSpec & AzureClusterSpec & { azure: AzureWritten["azure"] };
  vsphere: NodePoolSpec & VSphereClusterSpec;
}

/** `base` gives the fields that only a cluster has. No node of the pool is built from them. */
function lift<Base extends ClusterSpec, Pool extends Written>(base: Base, { name, pool, ...settings }: Pool) {
  const { cloudController, servingCertificateApprover } = settings.cluster;
  const { addons } = base;
  return {
    ...base,
    ...settings,
    name: settings.cluster.name,
    poolName: name,
    controlPlane: { ...base.controlPlane, count: 0 },
    pools: { [name]: pool },
    addons: {
      ...addons,
      calico: { ...addons.calico, enabled: false },
      windowsKubeProxy: { enabled: false },
      cloudController: { ...addons.cloudController, enabled: cloudController },
      servingCertificateApprover,
    },
  };
}

const poolStandIn = { ...standIn, cluster: { name: "cluster", kubeconfig: "-" }, pool: { os: "linux" } };

function checkLifted(spec: NodePoolSpec, report: Report): void {
  const lifted = ([first, ...rest]: Path): Path =>
    first === "pool" ? ["pools", spec.poolName, ...rest] : [first ?? "", ...rest];
  report.distrust(report.errors.map(({ path }) => lifted(path)));
  checkRules(spec, report);
  if (report.trusts(["network"])) checkNetwork(spec.network, countNodes(spec), 0, report);
}

function checkAzurePool(input: unknown, report: Report): NodePoolSpecs["azure"] | undefined {
  const subnetId = "/subscriptions/-/resourceGroups/-/providers/Microsoft.Network/virtualNetworks/-/subnets/-";
  const azure = { ...standInBlocks.azure, resourceGroupName: "-", subnetId };
  const written = salvageShape(azureNodePoolSchema, input, { ...poolStandIn, azure }, report);
  if (written === undefined) return undefined;
  const base = azureClusterSchema.parse({ ...standIn, azure });
  const spec = { ...lift(base, written), azure: { ...base.azure, ...written.azure } };
  checkLifted(spec, report);
  checkAzureAgents(spec, report);
  if (spec.azure.acrCredentialProvider && spec.azure.agentIdentityId === undefined) {
    const fix = "Give one that has AcrPull on your registries, such as an AzureCluster's agentIdentityId.";
    report.error(["azure", "agentIdentityId"], `acrCredentialProvider needs an identity. ${fix}`);
  }
  return spec;
}

function checkVSpherePool(input: unknown, report: Report): NodePoolSpecs["vsphere"] | undefined {
  const { controlPlaneVip, ...vsphere } = standInBlocks.vsphere;
  const written = salvageShape(vsphereNodePoolSchema, input, { ...poolStandIn, vsphere }, report);
  if (written === undefined) return undefined;
  const base = vsphereClusterSchema.parse({ ...standIn, vsphere: { ...vsphere, controlPlaneVip } });
  const spec = { ...lift(base, written), vsphere: { ...base.vsphere, ...written.vsphere } };
  checkLifted(spec, report);
  checkVSphereMachines(spec, report);
  if (spec.vsphere.insecure) {
    const fix = "Add vCenter's authority to this machine's trust store instead.";
    report.warn(["vsphere", "insecure"], `Anything that poses as vCenter will be sent its password. ${fix}`);
  }
  return spec;
}

/** As `checkClusterSpec`. The later checks report `pools.NAME` for `pool`, which `asInNodePool` puts right. */
export const checkNodePoolSpec: {
  [Name in keyof NodePoolSpecs]: (input: unknown, report: Report) => NodePoolSpecs[Name] | undefined;
} = { azure: checkAzurePool, vsphere: checkVSpherePool };
