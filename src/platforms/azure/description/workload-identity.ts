// The shape and rules of `azure.workloadIdentity`, and its issuer. workload-identity-args.ts documents the fields.
import type { z } from "zod";
import { ISSUER_FLAG } from "../../../description/control-plane/issuer";
import { defaultIssuerOf } from "../../../description/control-plane/presets";
import type { PublishedIssuer } from "../../../description/control-plane/published-issuer";
import { ProgramSettings } from "../../../description/control-plane/settings";
import { checked, flag, freeForm, matching, section } from "../../../description/shape/fields";
import type { Report } from "../../../support/problems";
import { AzureCloud } from "./args";
import type { AzureClusterSpec } from "./schema";

const PATH = ["azure", "workloadIdentity"];

export const ISSUER_CONTAINER = "issuer";

export const blobDomains: Record<AzureCloud, string> = {
  [AzureCloud.Public]: "blob.core.windows.net",
  [AzureCloud.UsGovernment]: "blob.core.usgovcloudapi.net",
  [AzureCloud.China]: "blob.core.chinacloudapi.cn",
};

/** A comma would split the API server's list of issuers. The message never repeats the value, which may hold a signature. */
const issuerUrl = checked((url) => {
  const isPlain = /^https:\/\/(?!\/)[\w.~:/$%+=-]+$/.test(url) && URL.canParse(url);
  if (!isPlain) {
    return "This cannot be an issuer. Write an https:// URL without an account, query, fragment, comma or space, such as https://issuer.example/demo.";
  }
  if (url.length > 600) return "Entra ID allows 600 characters in an issuer. Shorten it.";
  return url.includes("/.well-known/")
    ? "This is the address of a document, not of the issuer. Remove /.well-known/ and what follows."
    : undefined;
});

export const workloadIdentity = section({
  storageAccount: matching(
    /^[a-z0-9]{3,24}$/,
    "3 to 24 lower-case letters and digits, such as `echo oidc$(openssl rand -hex 10)` prints",
  ).optional(),
  issuerUrl: issuerUrl.optional(),
  acceptOnly: flag.default(false),
  webhook: section({
    enabled: flag.default(true),
    version: matching(/^v?\d+\.\d+\.\d+[\w.+-]*$/, "a chart version, such as 1.2.3").default("1.6.0"),
    values: freeForm.default({}),
  }).prefault({}),
});

export type WorkloadIdentitySpec = z.output<typeof workloadIdentity>;

/**
 * The masters' settings contain this URL, so it must be computed from the description, not from a resource's output.
 */
export function publishedIssuer({ azure }: AzureClusterSpec): PublishedIssuer | undefined {
  if (azure.workloadIdentity === undefined) return undefined;
  const { storageAccount, issuerUrl, acceptOnly } = azure.workloadIdentity;
  const url =
    issuerUrl ?? (storageAccount && `https://${storageAccount}.${blobDomains[azure.cloud]}/${ISSUER_CONTAINER}`);
  return url ? { url, acceptOnly, argument: PATH.join(".") } : undefined;
}

export function checkWorkloadIdentity(spec: AzureClusterSpec, report: Report): void {
  const given = spec.azure.workloadIdentity;
  if (given === undefined || !report.trusts(PATH)) return;
  if ((given.storageAccount === undefined) === (given.issuerUrl === undefined)) {
    const fix = "Give either storageAccount, to have its keys published there, or issuerUrl, to publish them yourself.";
    report.error(PATH, `The issuer needs exactly one address. ${fix}`);
    return;
  }
  const { url } = publishedIssuer(spec) ?? {};
  const apiServer = new ProgramSettings("apiServer", spec);
  if (url === defaultIssuerOf(spec)) {
    report.error(
      [...PATH, "issuerUrl"],
      "Entra ID cannot reach this name, which is the cluster's own. Give a public URL.",
    );
  } else if (url === spec.access.oidc?.issuerUrl) {
    report.error([...PATH, "issuerUrl"], "Service accounts and access.oidc cannot share an issuer. Give each its own.");
  } else if (given.acceptOnly && url === apiServer.items(ISSUER_FLAG)[0]) {
    const message = `The API server's ${ISSUER_FLAG} lists this issuer first, so it would still sign. Remove it there.`;
    report.error([...PATH, "acceptOnly"], message);
  }
}
