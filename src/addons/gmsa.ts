// Credential specs for group managed service accounts, and who may use each.
import { CustomResource } from "@pulumi/kubernetes/apiextensions";
import { CustomResourceDefinition } from "@pulumi/kubernetes/apiextensions/v1";
import { ClusterRole, ClusterRoleBinding } from "@pulumi/kubernetes/rbac/v1";
import * as pulumi from "@pulumi/pulumi";
import type { CredentialSpec } from "../description/addons/gmsa";
import { sortedEntries } from "../support/values";
import { allow } from "./access";
import type { AddonContext } from "./context";
import { createGmsaWebhook, GMSA_GROUP, GMSA_RESOURCE } from "./gmsa-webhook";

const KIND = "GMSACredentialSpec";

/** Only Windows interprets a credential spec, so the API server must not prune its unknown fields. */
function createDefinition(name: string, opts: pulumi.CustomResourceOptions) {
  const credspec = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const schema = { openAPIV3Schema: { type: "object", properties: { credspec } } };
  const approval = "https://github.com/kubernetes/enhancements/tree/master/keps/sig-windows/689-windows-gmsa";
  return new CustomResourceDefinition(
    `${name}-gmsa`,
    {
      metadata: { name: `${GMSA_RESOURCE}.${GMSA_GROUP}`, annotations: { "api-approved.kubernetes.io": approval } },
      spec: {
        group: GMSA_GROUP,
        scope: "Cluster",
        names: { kind: KIND, plural: GMSA_RESOURCE },
        versions: [{ name: "v1", served: true, storage: true, schema }],
      },
    },
    opts,
  );
}

/** In the form that New-CredentialSpec writes. */
const contentOf = ({ account, domain, forest = domain, netbiosName, guid, sid }: CredentialSpec) => ({
  CmsPlugins: ["ActiveDirectory"],
  DomainJoinConfig: {
    MachineAccountName: account,
    DnsName: domain,
    DnsTreeName: forest,
    NetBiosName: netbiosName,
    Guid: guid,
    Sid: sid,
  },
  ActiveDirectoryConfig: {
    GroupManagedServiceAccounts: [domain, netbiosName].map((Scope) => ({ Name: account, Scope })),
  },
});

/** A ClusterRoleBinding needs no namespace to exist, and gives nothing to an account that it does not name. */
function grantUse(
  name: string,
  specName: string,
  serviceAccounts: readonly string[],
  opts: pulumi.CustomResourceOptions,
) {
  const metadata = { name: `gmsa:${specName}` };
  const rules = [{ ...allow(GMSA_GROUP, [GMSA_RESOURCE], ["use"]), resourceNames: [specName] }];
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", ...metadata };
  const subjects = serviceAccounts.map((account) => {
    const [namespace = "", accountName = ""] = account.split("/");
    return { kind: "ServiceAccount", namespace, name: accountName };
  });
  const role = new ClusterRole(name, { metadata, rules }, opts);
  return subjects.length > 0 ? [role, new ClusterRoleBinding(name, { metadata, roleRef, subjects }, opts)] : [role];
}

export function createGmsa(name: string, context: AddonContext, opts: pulumi.CustomResourceOptions): pulumi.Resource[] {
  const definition = createDefinition(name, opts);
  const specs = sortedEntries(context.spec.addons.gmsa.credentialSpecs).flatMap(([specName, spec]) => {
    const id = `${name}-gmsa-spec-${specName}`;
    const object = {
      apiVersion: `${GMSA_GROUP}/v1`,
      kind: KIND,
      metadata: { name: specName },
      credspec: contentOf(spec),
    };
    return [
      new CustomResource(id, object, pulumi.mergeOptions(opts, { dependsOn: [definition] })),
      ...grantUse(id, specName, spec.serviceAccounts, opts),
    ];
  });
  return [definition, ...createGmsaWebhook(name, context, opts), ...specs];
}
