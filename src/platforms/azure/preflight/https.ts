// The transport to Azure Resource Manager.
import { type Environment, proxyFor, send } from "../../../support/http";
import { AzureCloud } from "../description/args";
import type { Transport } from "./arm";

export const endpoints: Readonly<Record<AzureCloud, string>> = {
  [AzureCloud.Public]: "https://management.azure.com/",
  [AzureCloud.UsGovernment]: "https://management.usgovcloudapi.net/",
  [AzureCloud.China]: "https://management.chinacloudapi.cn/",
};

/** Lets tests point the preflight at a local server. Only loopback is accepted, because the token is sent there. */
const STAND_IN = "HYBRID_K8S_AZURE_ENDPOINT";

export function endpointOf(cloud: AzureCloud, environment: Environment): string {
  const standIn = environment[STAND_IN];
  if (!standIn) return endpoints[cloud];
  if (/^http:\/\/127\.0\.0\.1:\d+\/?$/.test(standIn)) return standIn;
  throw new Error(`${STAND_IN} can only be http://127.0.0.1:PORT`);
}

/** It takes its proxy from the same variables as the provider. */
export const httpsTransport =
  (environment: Environment): Transport =>
  async (url, token, seconds) => {
    const headers = { authorization: `Bearer ${token}`, accept: "application/json" };
    const answer = await send(url, { headers, seconds, proxy: proxyFor(url, environment) });
    return { status: answer.status, retryAfter: answer.headers["retry-after"], body: answer.body };
  };
