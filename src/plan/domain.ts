import type { PoolSpec } from "../description/schema";

/** The domain that a node joins. The account is not part of it. */
export interface DomainPlan {
  readonly name: string;
  readonly organizationalUnit?: string;
  readonly dnsServers: readonly string[];
}

export function planDomain({ name, organizationalUnit, dnsServers }: NonNullable<PoolSpec["domain"]>): DomainPlan {
  return { name, ...(organizationalUnit === undefined ? {} : { organizationalUnit }), dnsServers };
}

/** Part of a machine's generation. It is left out without a domain, so that it replaces no existing VM. */
export const membershipOf = ({ domain }: { domain?: DomainPlan }): { readonly domain?: Pick<DomainPlan, "name"> } =>
  domain ? { domain: { name: domain.name } } : {};
