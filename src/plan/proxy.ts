import type { ClusterSpec } from "../description";

/** The variables that Go's programs and curl read. Empty without a proxy. */
export function proxyEnvironment(spec: ClusterSpec): Record<string, string> {
  if (spec.proxy === undefined) return {};
  const { http, https = http, noProxy } = spec.proxy;
  const { nodeCidr, podCidr, serviceCidr, clusterDomain } = spec.network;
  const own = ["localhost", "127.0.0.1", "::1", nodeCidr, podCidr, serviceCidr, ".svc", `.${clusterDomain}`];
  return {
    ...(http === undefined ? {} : { HTTP_PROXY: http }),
    ...(https === undefined ? {} : { HTTPS_PROXY: https }),
    NO_PROXY: [...new Set([...noProxy, ...own, ...(spec.platform.plan.directAddresses?.(spec) ?? [])])].join(","),
  };
}
