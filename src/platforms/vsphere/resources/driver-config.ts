// The files from which the cloud provider and the CSI driver learn of vCenter.
import * as pulumi from "@pulumi/pulumi";
import { toYaml } from "../../../bootstrap/encoding";
import { checkLater } from "../../../cluster/inputs";
import { numberToAddress } from "../../../description/network";
import type { VSphereClusterSpec } from "../description/schema";
import { driverAccountOf, explainDriverUser } from "../description/addons";
import { explainCredential } from "../../../description/shape/fields";
import { type Span, spanOf } from "../description/fields";

/** Where each driver's files are mounted. */
export const configFolder = "/etc/cloud";
export const diskCsiConfigFile = "csi-vsphere.conf";
const caFile = "vcenter-ca.crt";

export interface Account {
  readonly username: string;
  readonly password: string;
}

type Files = Record<string, string>;

/** A secret. Values that come from other resources or the stack's config can be checked only now. */
export function resolveDriverAccount(name: string, spec: VSphereClusterSpec): pulumi.Output<Account> {
  const { path, username, password } = driverAccountOf(spec);
  const explainUser = spec.addons.diskCsi.enabled ? explainDriverUser : explainCredential;
  return pulumi.secret({
    username: checkLater(name, [...path, "username"], username, explainUser),
    password: checkLater(name, [...path, "password"], password, explainCredential),
  });
}

function trustOf({ vsphere: { caCertificate } }: VSphereClusterSpec): { files: Files; caPath?: string } {
  if (caCertificate === undefined) return { files: {} };
  return { files: { [caFile]: caCertificate }, caPath: `${configFolder}/${caFile}` };
}

/** The fewest CIDR blocks that hold exactly these addresses. */
function blocksOf({ first, last }: Span): string[] {
  if (first > last) return [];
  let bits = 0;
  while (first % 2 ** (bits + 1) === 0 && first + 2 ** (bits + 1) - 1 <= last) bits++;
  return [`${numberToAddress(first)}/${32 - bits}`, ...blocksOf({ first: first + 2 ** bits, last })];
}

/**
 * Tells the cloud provider which address is the node's. VMware Tools reports every address of a NIC in no fixed order,
 * and kube-vip's addresses are in the node range too.
 */
function addressChoice({ vsphere, network }: VSphereClusterSpec) {
  const floating = [vsphere.controlPlaneVip, ...vsphere.loadBalancerAddresses].map(spanOf).flatMap(blocksOf);
  const excluded = [...floating, network.podCidr, network.serviceCidr].join(",");
  return {
    internalNetworkSubnetCidr: network.nodeCidr,
    externalNetworkSubnetCidr: network.nodeCidr,
    excludeInternalNetworkSubnetCidr: excluded,
    excludeExternalNetworkSubnetCidr: excluded,
  };
}

/** These hold no credential: they name the Secret that does. */
export function cloudControllerFiles(spec: VSphereClusterSpec, secret: { name: string; namespace: string }): Files {
  const { server, port, insecure, thumbprint, datacenter, regionCategory, zoneCategory } = spec.vsphere;
  const { files, caPath } = trustOf(spec);
  const config = {
    global: {
      port,
      insecureFlag: insecure,
      caFile: caPath,
      thumbprint,
      secretName: secret.name,
      secretNamespace: secret.namespace,
    },
    vcenter: { [server]: { server, datacenters: [datacenter] } },
    // With categories set, the cloud provider does not initialise a node that lacks their tags.
    labels: zoneCategory === undefined ? undefined : { region: regionCategory, zone: zoneCategory },
    nodes: addressChoice(spec),
  };
  return { ...files, "vsphere.conf": toYaml(config) };
}

/** Each value is taken byte for byte. The other form, `SERVER.password`, misreads some servers' names. */
export const cloudControllerCredentials = ({ vsphere }: VSphereClusterSpec, account: Account): Files => ({
  server_0: vsphere.server,
  username_0: account.username,
  password_0: account.password,
});

/**
 * The driver reads Git's dialect of INI, which general INI libraries write incorrectly. Outside quotes, `#` and `;`
 * would start a comment.
 */
const quote = (text: string) => `"${text.replace(/[\\"]/g, "\\$&")}"`;

function section(heading: string, values: Record<string, string | number | boolean | undefined>): string {
  const lines = Object.entries(values).flatMap(([key, value]) =>
    value === undefined ? [] : [`${key} = ${quote(String(value))}\n`],
  );
  return `[${heading}]\n${lines.join("")}`;
}

/**
 * With no `cluster-id`, the driver makes up a UUID and keeps it in the cluster. The cluster's name would not do: two
 * stacks may share it, and each would unregister the other's volumes.
 */
export function diskCsiFiles(spec: VSphereClusterSpec, { username, password }: Account): Files {
  const { server, port, insecure, thumbprint, datacenter, regionCategory = "", zoneCategory } = spec.vsphere;
  const { files, caPath } = trustOf(spec);
  const sections = [
    // Part of the driver looks for these only here.
    section("Global", { "insecure-flag": insecure, "ca-file": caPath, thumbprint }),
    section(`VirtualCenter ${quote(server)}`, { user: username, password, port, datacenters: datacenter }),
    ...(zoneCategory ? [section("Labels", { "topology-categories": `${regionCategory},${zoneCategory}` })] : []),
  ];
  return { ...files, [diskCsiConfigFile]: sections.join("\n") };
}
