// The service's process. Each platform has a program that calls this, and the build makes one file of it.
import { readFileSync, rmSync, watchFile } from "node:fs";
import { Api, type Transport } from "../kube/api";
import type { Timing } from "../kube/clock";
import { httpsTransport } from "../kube/https";
import { systemClock } from "../kube/system-clock";
import { type Settings, SETTINGS_FILE, SETTINGS_FOLDER, SOCKET } from "./layout";
import type { Power } from "./power";
import { serve } from "./server";
import { StandbyService } from "./service";

const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** The kubelet renews the token in its file, so that is read for each request. */
function ownCluster(): Transport {
  const { KUBERNETES_SERVICE_HOST: host = "", KUBERNETES_SERVICE_PORT: port = "" } = process.env;
  const server = `https://${host}:${port}`;
  const read = (name: string) => readFileSync(`${ACCOUNT}/${name}`, "utf8");
  return {
    server,
    request: (...args) =>
      httpsTransport({ server, caCertificate: read("ca.crt"), token: read("token") }).request(...args),
  };
}

export async function runService<OfPlatform>(
  connect: (settings: Settings<OfPlatform>, timing: Timing) => Power,
): Promise<void> {
  const file = `${SETTINGS_FOLDER}/${SETTINGS_FILE}`;
  const settings = JSON.parse(readFileSync(file, "utf8")) as Settings<OfPlatform>;
  const timing = { clock: systemClock, log: console.log };
  const api = new Api(ownCluster(), timing);
  const service = new StandbyService({ api, power: connect(settings, timing), renewSeconds: settings.renewSeconds });
  // A container's first process ignores this signal by default. The next service goes on with any action that is cut short.
  process.on("SIGTERM", () => process.exit());
  // The kubelet starts it again, with the new settings.
  watchFile(file, () => process.exit());
  // An earlier container of this pod may have left the socket behind.
  rmSync(SOCKET, { force: true });
  // The autoscaler asks for a node's group before it asks for a refresh.
  await service.refresh();
  await serve(service, SOCKET);
  await service.run();
}
