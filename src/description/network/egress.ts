// The shape and rules of how nodes reach what is outside the cluster. args/egress.ts documents the fields.
import { X509Certificate } from "node:crypto";
import { z } from "zod";
import type { Report } from "../../support/problems";
import { quoted } from "../../support/text";
import {
  account,
  certificates,
  certificatesIn,
  checked,
  credential,
  httpUrl,
  matching,
  section,
} from "../shape/fields";
import type { ClusterSpec } from "../schema";

const HOST = String.raw`[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d{1,5})?`;

/** The messages never repeat the value, which may hold a password. */
function explainProxy(value: string): string | undefined {
  if (value.includes("@"))
    return "A URL shows in plans and logs. Move its account to proxy.username and proxy.password.";
  if (/^https:/i.test(value))
    return "Windows cannot speak TLS to the proxy itself. Give its http:// address, which also carries HTTPS.";
  if (new RegExp(`^http://${HOST}/?$`, "i").test(value) && URL.canParse(value)) return undefined;
  return "This is not a proxy's address. Write one such as http://proxy.corp.example:3128.";
}

/** Always with a port: without one, curl takes 1080 and Go 80. */
const proxyAddress = checked(explainProxy).transform((value) => {
  const { hostname, port } = new URL(value);
  return `http://${hostname}:${port || "80"}`;
});

/** `*.corp.example` is how Windows writes a suffix, which curl would not match. */
const bypassEntry = matching(
  /^(\*?\.)?[\w:][\w.:-]*(\/\d{1,3})?$/,
  "one host, .suffix, address or range for each entry, such as .corp.example or 10.0.0.0/8",
).transform((entry) => entry.toLowerCase().replace(/^\*/, ""));

const proxy = section({
  http: proxyAddress.optional(),
  https: proxyAddress.optional(),
  noProxy: z.array(bypassEntry).default([]),
  username: credential.optional(),
  password: credential.optional(),
});

const registryPath = checked((value) =>
  new RegExp(`^${HOST}(/[a-z0-9]([a-z0-9._-]*[a-z0-9])?)*$`).test(value)
    ? undefined
    : "Give a registry in lower case, with no scheme, account or final slash, such as registry.corp.example/k8s.",
);

/** One certificate for each entry, with line feeds and without the text that may stand around it. */
const trustedCertificates = z
  .array(certificates)
  .transform((texts) => [...new Set(texts.flatMap(certificatesIn).map((pem) => `${pem.replaceAll("\r", "")}\n`))]);

export const egressFields = {
  mirror: section({ files: httpUrl.optional(), images: registryPath.optional() }).prefault({}),
  proxy: proxy.optional(),
  trustedCertificates: trustedCertificates.default([]),
  registries: z
    .record(matching(new RegExp(`^${HOST}$`), "a registry's host, such as registry.corp.example"), section(account))
    .default({}),
};

function checkRoots({ trustedCertificates: pems, pools }: ClusterSpec, report: Report): void {
  if (!report.trusts(["trustedCertificates"]) || !Object.values(pools).some(({ os }) => os === "windows")) return;
  const listed = pems.map((pem) => new X509Certificate(pem));
  for (const { subject, issuer } of listed.filter((one) => !listed.some(({ subject }) => subject === one.issuer))) {
    report.warn(
      ["trustedCertificates"],
      `Windows trusts ${quoted(subject)} only with its root. Add ${quoted(issuer)}, unless the Windows image has it.`,
    );
  }
}

export function checkEgress(spec: ClusterSpec, report: Report): void {
  const { proxy, mirror } = spec;
  checkRoots(spec, report);
  if (mirror.files !== undefined && /[?#]/.test(mirror.files)) {
    report.error(["mirror", "files"], "Paths are appended to this URL. Remove its query or fragment.");
  }
  if (proxy === undefined || !report.trusts(["proxy"])) return;
  if ((proxy.http ?? proxy.https) === undefined)
    report.error(["proxy"], "This names no proxy. Add http, https or both.");
  if ((proxy.username === undefined) !== (proxy.password === undefined)) {
    const missing = proxy.username === undefined ? "username" : "password";
    report.error(["proxy", missing], `An account has a username and a password. Add ${missing}.`);
  }
}
