// The rules of an audit policy. The API server passes over a field that it does not know, and so would log too much.
import { z } from "zod";
import { Report } from "../../support/problems";
import { section } from "../shape/fields";
import type { ClusterSpec } from "../schema";
import { parseShape } from "../shape";

const names = z.array(z.string()).optional();

const omissions = {
  omitStages: z.array(z.enum(["RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"])).optional(),
  omitManagedFields: z.boolean().optional(),
};

const rule = section({
  level: z.enum(["None", "Metadata", "Request", "RequestResponse"]),
  users: names,
  userGroups: names,
  verbs: names,
  resources: z.array(section({ group: z.string().optional(), resources: names, resourceNames: names })).optional(),
  namespaces: names,
  nonResourceURLs: names,
  ...omissions,
}).refine(
  ({ nonResourceURLs, resources, namespaces }) =>
    !nonResourceURLs?.length || !(resources?.length || namespaces?.length),
  "A rule is for nonResourceURLs or for resources and namespaces. Make two rules of it.",
);

const policy = section({
  apiVersion: z.enum(["audit.k8s.io/v1"]).optional(),
  kind: z.enum(["Policy"]).optional(),
  metadata: z.unknown().optional(),
  rules: z.array(rule).min(1),
  ...omissions,
});

type Rule = z.output<typeof rule>;

const secretsIn = ({ resources }: Rule) =>
  (resources?.length ? resources : [{}]).filter(
    ({ group = "", resources: kinds = [] }) =>
      ["", "*"].includes(group) && (kinds.length === 0 || kinds.some((kind) => ["secrets", "*"].includes(kind))),
  );

/** The index of a rule that may log the body of a Secret, or -1. The first rule that matches a request decides. */
function ruleLoggingSecrets(rules: readonly Rule[]): number {
  for (const [index, one] of rules.entries()) {
    const matches = one.nonResourceURLs?.length ? [] : secretsIn(one);
    if (matches.length > 0 && one.level.startsWith("Request")) return index;
    const isNarrow = [one.users, one.userGroups, one.verbs, one.namespaces].some((list) => list?.length);
    if (!isNarrow && matches.some(({ resourceNames }) => !resourceNames?.length)) break;
  }
  return -1;
}

export function checkAudit(audit: ClusterSpec["controlPlane"]["audit"], report: Report): void {
  if (audit.policy === undefined) return;
  const path = ["controlPlane", "audit", "policy"];
  if (!audit.enabled)
    report.warn(path, "This has no effect while the log is off. Set controlPlane.audit.enabled: true.");
  const found = new Report();
  const index = ruleLoggingSecrets(parseShape(policy, audit.policy, found)?.rules ?? []);
  for (const problem of found.errors) report.error([...path, ...problem.path], problem.message);
  if (index < 0) return;
  report.warn(
    [...path, "rules", index],
    "This rule writes Secrets to the log in plain text. Put a rule for secrets with level: Metadata before it.",
  );
}
