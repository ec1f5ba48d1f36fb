import * as pulumi from "@pulumi/pulumi";
import { createCalico } from "./calico";
import { installChart } from "./chart";
import { mergeValues } from "../support/values";
import type { AddonContext } from "./context";
import { CoreDns } from "./core-dns";
import { createGmsa } from "./gmsa";
import { createGroupBindings } from "./group-bindings";
import { metricsServerRelease } from "./metrics-server";
import { createOsPolicies } from "./os-policies";
import { customMasterTolerations, skipAwait } from "./placement";
import { createRuntimeClasses } from "./runtime-classes";
import { coreDnsImage, coreDnsVersions, pinnedFor } from "../plan/addon-versions";
import { createWindowsKubeProxy } from "./windows-kube-proxy";

export type { AddonContext };

/**
 * The add-ons of every platform. None waits for a pod or for another, so all can be applied to a bare API server.
 * The Windows parts are there even with no Windows pool, since one may be added from another stack.
 */
export function createAddons(
  name: string,
  context: AddonContext,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  const { calico, windowsKubeProxy, gmsa, metricsServer } = context.spec.addons;
  return [
    createClusterDns(name, context, opts),
    ...(calico.enabled ? createCalico(name, context, opts) : []),
    ...(windowsKubeProxy.enabled ? [createWindowsKubeProxy(name, context, opts)] : []),
    ...createRuntimeClasses(name, context, opts),
    ...createOsPolicies(name, context, opts),
    ...createGroupBindings(name, context, opts),
    ...(gmsa.enabled ? createGmsa(name, context, opts) : []),
    ...(metricsServer.enabled ? [installChart(name, metricsServerRelease(context), opts)] : []),
  ];
}

/** Waiting for CoreDNS would deadlock: its pods need the CNI, and Calico for Windows needs its Service. */
const withoutWaiting: pulumi.ResourceTransformation = ({ type, props, opts }) =>
  type.startsWith("kubernetes:")
    ? { props: mergeValues(props, { metadata: { annotations: skipAwait } }), opts }
    : undefined;

function createClusterDns(name: string, context: AddonContext, opts: pulumi.CustomResourceOptions): CoreDns {
  const { coreDns, network, kubernetesVersion } = context.spec;
  return new CoreDns(
    `${name}-coredns`,
    {
      ...coreDns,
      image: coreDns.image ?? coreDnsImage(pinnedFor(coreDnsVersions, kubernetesVersion)),
      tolerations: [...customMasterTolerations(context), ...coreDns.tolerations],
      serviceIp: network.dnsServiceIp,
      clusterDomain: network.clusterDomain,
    },
    pulumi.mergeOptions(opts, { transformations: [withoutWaiting] }),
  );
}
