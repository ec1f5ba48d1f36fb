// Values that only a vSphere description has.
import { z } from "zod";
import { quoted } from "../../../support/text";
import { checked, isIpv4, matching } from "../../../description/shape/fields";
import { addressToNumber, type Span } from "../../../description/network";

export type { Span };

const endsOf = (entry: string) => entry.split("-").map((end) => end.trim());

/** The addresses of a checked entry, which is one address or `a-b`. */
export function spanOf(entry: string): Span {
  const [first = 0, last = first] = endsOf(entry).map(addressToNumber);
  return { first, last };
}

function explainSpan(entry: string): string | undefined {
  const ends = endsOf(entry);
  if (ends.length > 2 || !ends.every(isIpv4)) {
    return `${quoted(entry)} is not an address or a range. Write 10.0.0.10, or 10.0.0.10-10.0.0.19.`;
  }
  const { first, last } = spanOf(entry);
  return first <= last ? undefined : `${entry} runs backwards. Put the lower address first.`;
}

export const addressList = z.array(checked(explainSpan).transform((entry) => endsOf(entry).join("-"))).max(5000);

/** A name or a path in vCenter's inventory. The provider's search would take a `*` for a wildcard. */
export const inventoryName = matching(
  /^(?!\s)[^\p{Cc}*]{1,500}(?<![\s/])$/u,
  "the name or path that vCenter shows, without a * or a final slash",
);

/** The name of a tag, a category or a policy, which the provider compares whole. */
export const displayName = matching(/^(?!\s)\P{Cc}{1,256}(?<!\s)$/u, "the name that vCenter shows");

export const relativePath = inventoryName.refine(
  (path) => !path.startsWith("/"),
  "This path starts at the datacenter's VM folder or at the compute cluster. Remove that part, and the first slash.",
);

/** The message never repeats the value, which may be a URL with a password. */
export const server = checked((value) =>
  /^(?=.{1,253}$)[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/i.test(value)
    ? undefined
    : "Give only a host name or an IPv4 address, such as vcenter.corp.example. A port goes in vsphere.port.",
).transform((host) => host.toLowerCase());

/** Normalised to the form that vCenter's clients compare: upper case, with colons. */
export const thumbprint = matching(
  /^([0-9a-f]{2}:?){19}(([0-9a-f]{2}:?){12})?[0-9a-f]{2}$/i,
  "a SHA-1 or SHA-256 thumbprint, as `openssl x509 -fingerprint` prints it",
).transform((digits) => (digits.toUpperCase().match(/[0-9A-F]{2}/g) ?? []).join(":"));
