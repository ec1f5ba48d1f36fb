// LoadBalancer Services: one program gives each an address from the list, and kube-vip announces it by ARP.
import { ConfigMap } from "@pulumi/kubernetes/core/v1";
import * as pulumi from "@pulumi/pulumi";
import { type Access, allow, grantAccess, read } from "../../../addons/access";
import type { AddonContext } from "../../../addons/context";
import { masterTolerations, onMasters } from "../../../addons/placement";
import { createController, createDaemonSet, environment, ownNodeName, type Pod } from "../../../addons/workloads";
import type { VSphereClusterSpec } from "../description/schema";

type Context = AddonContext & { spec: VSphereClusterSpec };

const namespace = "kube-system";
const allocatorImage = "ghcr.io/kube-vip/kube-vip-cloud-provider:v0.0.12";

const leases = allow("coordination.k8s.io", ["leases"], [...read, "create", "update"]);

const announcer: Access = {
  account: "kube-vip-services",
  namespace,
  everywhere: [
    allow("", ["services", "endpoints"], [...read, "update"]),
    allow("", ["services/status"], ["update"]),
    allow("", ["nodes"], read),
    allow("discovery.k8s.io", ["endpointslices"], read),
    // Newer releases keep a lease beside a Service.
    leases,
  ],
};

const allocator: Access = {
  account: "kube-vip-cloud-provider",
  namespace,
  everywhere: [
    allow("", ["services"], [...read, "update"]),
    allow("", ["services/status"], ["update", "patch"]),
    allow("", ["nodes"], read),
    allow("", ["events"], ["create", "update", "patch"]),
  ],
  inNamespace: [leases, allow("", ["configmaps"], [...read, "create"])],
};

/** Only the masters are sure to be in the addresses' subnet. */
const onAnyMaster = (context: Context, { account }: Access) => ({
  nodeSelector: onMasters,
  tolerations: masterTolerations(context),
  priorityClassName: "system-cluster-critical",
  serviceAccountName: account,
});

function announcerPod(context: Context): Pod {
  const settings = {
    svc_enable: "true",
    cp_namespace: namespace,
    vip_arp: "true",
    vip_subnet: "32",
    vip_leaderelection: "true",
    // The defaults of 1.0 give the addresses up whenever etcd is slow for three seconds.
    vip_leaseduration: "15",
    vip_renewdeadline: "10",
    vip_retryperiod: "2",
  };
  const container = {
    name: "kube-vip",
    image: context.spec.vsphere.kubeVipImage,
    args: ["manager"],
    env: [ownNodeName("vip_nodename"), ...environment(settings)],
    securityContext: { capabilities: { add: ["NET_ADMIN", "NET_RAW"], drop: ["ALL"] } },
  };
  return { ...onAnyMaster(context, announcer), hostNetwork: true, containers: [container] };
}

function allocatorPod(context: Context): Pod {
  // By default it would compete for the lease of vSphere's cloud provider.
  const command = ["/kube-vip-cloud-provider", `--leader-elect-resource-name=${allocator.account}`];
  return { ...onAnyMaster(context, allocator), containers: [{ name: "allocator", image: allocatorImage, command }] };
}

/** kube-vip's cloud provider reads only `a-b`, so one address becomes a range. */
const asRange = (entry: string) => (entry.includes("-") ? entry : `${entry}-${entry}`);

export function createLoadBalancers(
  name: string,
  context: Context,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  const data = { "range-global": context.spec.vsphere.loadBalancerAddresses.map(asRange).join(",") };
  const settings = [
    new ConfigMap(`${name}-kube-vip`, { metadata: { name: "kubevip", namespace }, data }, opts),
    ...grantAccess(name, announcer, opts),
    ...grantAccess(name, allocator, opts),
  ];
  const configured = pulumi.mergeOptions(opts, { dependsOn: settings });
  return [
    ...settings,
    createDaemonSet(name, { app: announcer.account, namespace, pod: announcerPod(context) }, configured),
    createController(name, { app: allocator.account, namespace, pod: allocatorPod(context), replicas: 1 }, configured),
  ];
}
