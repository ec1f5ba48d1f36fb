// The shape and rules of a pool's Active Directory domain. args/domain.ts documents the fields.
import { z } from "zod";
import { rootOf } from "../../support/directory";
import type { Path, Report } from "../../support/problems";
import { account, anyCaseDomainName, ipv4, matching, section } from "../shape/fields";
import type { PoolSpec } from "../schema";

export const domain = section({
  name: anyCaseDomainName,
  organizationalUnit: matching(
    /^(OU|CN)=\P{Cc}+,\s*DC=\P{Cc}+$/iu,
    "a distinguished name, such as OU=Kubernetes,DC=corp,DC=example",
  ).optional(),
  dnsServers: z.array(ipv4).default([]),
  ...account,
});

/** The DC= parts that end a distinguished name. A comma that is escaped in an OU's name starts no part. */
const domainPartOf = (unit: string) => /(?<!\\),\s*(DC=.*)$/i.exec(unit)?.[1]?.replace(/\s/g, "") ?? "";

export function checkDomain({ domain, os }: PoolSpec, poolPath: Path, report: Report): void {
  if (domain === undefined) return;
  const path = [...poolPath, "domain"];
  if (os !== "windows") report.error(path, "Only Windows nodes join a domain. Remove this, or set os: windows.");
  if (!report.trusts([...path, "name"]) || !report.trusts([...path, "organizationalUnit"])) return;
  const { name, organizationalUnit } = domain;
  if (!name.includes(".")) {
    report.error([...path, "name"], "This looks like a NetBIOS name. Give the DNS name, such as corp.example.");
  } else if (organizationalUnit && domainPartOf(organizationalUnit).toLowerCase() !== rootOf(name).toLowerCase()) {
    report.error([...path, "organizationalUnit"], `This is not in ${name}. End it with ${rootOf(name)}.`);
  }
}
