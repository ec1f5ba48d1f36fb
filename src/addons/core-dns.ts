import { Deployment } from "@pulumi/kubernetes/apps/v1";
import { ConfigMap, Service, ServiceAccount } from "@pulumi/kubernetes/core/v1";
import { PodDisruptionBudget } from "@pulumi/kubernetes/policy/v1";
import { ClusterRole, ClusterRoleBinding } from "@pulumi/kubernetes/rbac/v1";
import * as pulumi from "@pulumi/pulumi";
import type { CoreDnsArgs } from "../description/args";
import { checkDnsLoops, coreDnsSchema } from "../description/addons/core-dns";
import { parseShape } from "../description/shape";
import { InvalidInputError, Report } from "../support/problems";
import { deploymentSpec, disruptionBudgetSpec, labels, readRules, serviceSpec } from "./core-dns-objects";
import { renderCorefile } from "./corefile";

const namespace = "kube-system";
const metadata = (name: string) => ({ name, namespace, labels });

/** CoreDNS as a cluster's `kube-dns` Service, kept on Linux nodes. The cluster must not have that Service already. */
export class CoreDns extends pulumi.ComponentResource {
  /** The address of the `kube-dns` Service. */
  readonly serviceIp: pulumi.Output<string>;

  constructor(name: string, args: CoreDnsArgs, opts: pulumi.ComponentResourceOptions = {}) {
    const dns = checkArgs(name, args);
    super("hybrid-k8s:index:CoreDns", name, {}, opts);
    const child = { parent: this, deletedWith: opts.deletedWith };

    const access = createAccess(name, child);
    // Pods mount it by name and reload it, so that a change restarts none of them.
    const config = new ConfigMap(
      name,
      { metadata: metadata("coredns"), data: { Corefile: renderCorefile(dns) } },
      child,
    );
    new Deployment(
      name,
      { metadata: metadata("coredns"), spec: deploymentSpec(dns) },
      { ...child, dependsOn: [...access, config] },
    );
    new PodDisruptionBudget(name, { metadata: metadata("coredns"), spec: disruptionBudgetSpec }, child);
    const service = createService(name, dns.serviceIp, child);

    this.serviceIp = service.spec.clusterIP;
    this.registerOutputs({ serviceIp: this.serviceIp });
  }
}

function checkArgs(name: string, args: unknown) {
  const report = new Report();
  const dns = parseShape(coreDnsSchema, args ?? {}, report);
  if (dns) {
    const dnsServiceIp = typeof dns.serviceIp === "string" ? dns.serviceIp : undefined;
    checkDnsLoops(dns, { clusterDomain: dns.clusterDomain, dnsServiceIp }, report, []);
  }
  if (dns && report.errors.length === 0) return dns;
  throw new pulumi.RunError(
    `CoreDns "${name}" has invalid arguments:\n${new InvalidInputError(report.errors).message}`,
  );
}

function createAccess(name: string, opts: pulumi.CustomResourceOptions): pulumi.Resource[] {
  const role = "system:coredns";
  const binding = {
    metadata: { name: role },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role },
    subjects: [{ kind: "ServiceAccount", name: "coredns", namespace }],
  };
  return [
    new ServiceAccount(name, { metadata: metadata("coredns") }, opts),
    new ClusterRole(name, { metadata: { name: role }, rules: readRules }, opts),
    new ClusterRoleBinding(name, binding, opts),
  ];
}

function createService(name: string, address: pulumi.Input<string>, opts: pulumi.CustomResourceOptions): Service {
  const listed = { ...labels, "kubernetes.io/cluster-service": "true", "kubernetes.io/name": "CoreDNS" };
  const annotations = { "prometheus.io/scrape": "true", "prometheus.io/port": "9153" };
  return new Service(
    name,
    { metadata: { name: "kube-dns", namespace, labels: listed, annotations }, spec: serviceSpec(address) },
    opts,
  );
}
