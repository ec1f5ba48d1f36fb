// A control-plane program's plan under `hardening: cis`, with the two files that the profile gives the API server.
import { stringify } from "yaml";
import type { OidcSpec } from "../description/control-plane/access";
import { itemsOf, type ProgramSettings } from "../description/control-plane/settings";
import {
  configuresAdmission,
  hardenedFlags,
  hardenedPlugins,
  configuresAuthentication,
} from "../description/hardening/profile";
import { ownFiles, PKI } from "../support/control-plane";
import { sortedEntries } from "../support/values";
import type { ProgramPlan } from "./control-plane-programs";
import type { NodePlan } from "./types";

/** A user may send as many Events as a kubelet does by default. */
const eventRateLimit = {
  apiVersion: "eventratelimit.admission.k8s.io/v1alpha1",
  kind: "Configuration",
  limits: [
    { type: "Namespace", qps: 100, burst: 1000 },
    { type: "User", qps: 50, burst: 500 },
  ],
};

/**
 * The add-ons' other namespaces have labels of their own, or need no privilege. `hybrid-k8s` has a label too, but is
 * exempt all the same: if its Jobs were refused, hardening could not be turned off.
 */
const podSecurity = {
  apiVersion: "pod-security.admission.config.k8s.io/v1",
  kind: "PodSecurityConfiguration",
  defaults: { enforce: "baseline", warn: "baseline", audit: "restricted" },
  exemptions: { namespaces: ["hybrid-k8s", "kube-system", "tigera-operator"] },
};

const admission = {
  apiVersion: "apiserver.config.k8s.io/v1",
  kind: "AdmissionConfiguration",
  plugins: [
    { name: "EventRateLimit", configuration: eventRateLimit },
    { name: "PodSecurity", configuration: podSecurity },
  ],
};

/** What the API server itself makes of its oidc flags. It takes those or a file, and not both. */
const jwtOf = (oidc: OidcSpec) => ({
  issuer: { url: oidc.issuerUrl, audiences: [oidc.clientId], certificateAuthority: oidc.certificateAuthority },
  claimMappings: {
    username: { claim: oidc.usernameClaim, prefix: oidc.prefix },
    groups: { claim: oidc.groupsClaim, prefix: oidc.prefix },
  },
  claimValidationRules: sortedEntries(oidc.requiredClaims).map(([claim, requiredValue]) => ({ claim, requiredValue })),
});

/** The kubelet's, kubeadm's and the load balancer's health checks have no credentials. */
const authenticationOf = ({ minor, spec: { access } }: ProgramSettings) => ({
  apiVersion: `apiserver.config.k8s.io/${minor >= 34 ? "v1" : "v1beta1"}`,
  kind: "AuthenticationConfiguration",
  anonymous: { enabled: true, conditions: ["/healthz", "/livez", "/readyz"].map((path) => ({ path })) },
  jwt: access.oidc ? [jwtOf(access.oidc)] : [],
});

/** Go reads YAML 1.1, in which a bare `yes` is a boolean, so such text needs quotes. */
const asFile = (document: object) => stringify(document, { version: "1.1", lineWidth: 0 });

function withPlugins(plan: ProgramPlan, apiServer: ProgramSettings): ProgramPlan {
  const FLAG = "enable-admission-plugins";
  const listed = itemsOf(String(plan.flags[FLAG] ?? "NodeRestriction"));
  return {
    ...plan,
    flags: { ...plan.flags, [FLAG]: [...new Set([...listed, ...hardenedPlugins(apiServer)])].join(",") },
    files: { ...plan.files, ...(configuresAdmission(apiServer) ? { [ownFiles.admission]: asFile(admission) } : {}) },
  };
}

function withAuthentication(plan: ProgramPlan, apiServer: ProgramSettings): ProgramPlan {
  if (!configuresAuthentication(apiServer)) return plan;
  return {
    ...plan,
    flags: Object.fromEntries(Object.entries(plan.flags).filter(([flag]) => !flag.startsWith("oidc-"))),
    files: { ...plan.files, [ownFiles.authentication]: asFile(authenticationOf(apiServer)) },
  };
}

/** Gives the plan unchanged if `hardening` is off. */
export function hardened(plan: ProgramPlan, settings: ProgramSettings): ProgramPlan {
  if (settings.spec.hardening === undefined) return plan;
  const flagged = { ...plan, flags: { ...hardenedFlags(settings), ...plan.flags } };
  return settings.program === "apiServer" ? withAuthentication(withPlugins(flagged, settings), settings) : flagged;
}

/** Whether this is a hardened master that trusts only the cluster's CA for the kubelets. */
export const verifiesKubelets = ({ hardening, controlPlane }: NodePlan): boolean =>
  hardening !== undefined && controlPlane?.apiServer.flags["kubelet-certificate-authority"] === `${PKI}/ca.crt`;
