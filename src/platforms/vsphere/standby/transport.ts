// How the service connects to vCenter and verifies its certificate.
import type { X509Certificate } from "node:crypto";
import type { Settings } from "../../../standby/layout";
import { type HttpAnswer, type HttpRequest, proxyFor, send } from "../../../support/http";
import { messageOf } from "../../../support/text";
import type { VCenterSettings } from "./settings";

export type Transport = (
  path: string,
  request: Pick<HttpRequest, "method" | "headers" | "seconds">,
) => Promise<HttpAnswer>;

/** No answer arrived, but vCenter may still have received the request. */
export class NoAnswer extends Error {}

/** OpenSSL's and Node.js's codes for an untrusted certificate. Retrying would not help. */
const UNTRUSTED = /CERT|UNABLE_TO_VERIFY|INVALID_(CA|PURPOSE)/;

/** As for the drivers, a thumbprint admits a certificate that no authority vouches for, under any name. */
function acceptanceOf({ insecure, thumbprint }: VCenterSettings) {
  if (insecure) return () => true;
  if (thumbprint === undefined) return undefined;
  return ({ fingerprint, fingerprint256 }: X509Certificate) => [fingerprint, fingerprint256].includes(thumbprint);
}

export function transportTo({ platform, proxy, trustedCertificates }: Settings<VCenterSettings>): Transport {
  const base = new URL(`https://${platform.server}:${platform.port}`);
  const route = {
    proxy: proxyFor(base, proxy),
    trustedCertificates,
    authority: platform.caCertificate,
    acceptsUnverified: acceptanceOf(platform),
  };
  const place = `vCenter at ${base.host}${route.proxy === undefined ? "" : ", through the proxy,"}`;
  return (path, request) =>
    send(new URL(path, base), { ...route, ...request }).catch((error: unknown) => {
      const { code } = error as { code?: unknown };
      const cause = messageOf(error).trim() || String(code);
      if (!UNTRUSTED.test(String(code))) throw new NoAnswer(`${place} cannot be reached: ${cause}.`);
      throw new Error(`${place} cannot be verified: ${cause}. Correct vsphere.caCertificate or vsphere.thumbprint.`);
    });
}
