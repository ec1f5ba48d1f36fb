import { type Access, Api, ApiError, hasStatus } from "../kube/api";
import { httpsTransport } from "../kube/https";
import { systemClock } from "../kube/system-clock";
import { readKubeconfig } from "./kubeconfig";

export interface LiveOptions {
  readonly kubeconfig?: string;
}

function adviceOn(error: ApiError): string {
  if (hasStatus(error, 401) || hasStatus(error, 403)) return "Use the stack's kubeconfig, which is an administrator's.";
  return error.status === undefined ? "Check the kubeconfig, the way to that address, and that the masters run." : "";
}

/** Runs a command against the cluster of a kubeconfig. */
export async function withCluster<T>(options: LiveOptions, work: (api: Api, access: Access) => Promise<T>): Promise<T> {
  const access = readKubeconfig(options.kubeconfig);
  // Long waits report their progress, which must stay out of the result on standard output.
  const api = new Api(httpsTransport(access), { clock: systemClock, log: console.error });
  try {
    return await work(api, access);
  } catch (error) {
    throw error instanceof ApiError ? new Error(`${error.message} ${adviceOn(error)}`.trim()) : error;
  }
}
