// A node's domain settings. The joining account is sent separately, and never written to a file.
import type { DomainPlan } from "../plan/domain";
import { digestOf } from "../support/digest";
import { rootOf } from "../support/directory";
import type { ClusterFacts } from "./types";

/** The content of domain.json. */
export function domainSettings(computer: string, domain: DomainPlan, facts: ClusterFacts): string {
  const settings = {
    ...domain,
    root: rootOf(domain.name),
    computer,
    // Marks the computer accounts as this cluster's. Two stacks may share a name, but never a CA. If this changed,
    // nodes would take their own accounts for another cluster's.
    cluster: digestOf(facts.caCertificate.replace(/\s/g, "")),
    digest: digestOf(domain),
  };
  return `${JSON.stringify(settings, null, 2)}\n`;
}
