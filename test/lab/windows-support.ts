import assert from "node:assert/strict";
import fs from "node:fs";
import { WindowsMachine } from "../../rig/windows/machine";
import { sha256, startMirror } from "../../rig/windows/mirror";
import { bootSettings, setupBundle } from "../helpers/node-files";
import { customData } from "../../src/platforms/azure/bootstrap";
import { setupSecretOf } from "../../src/bootstrap/types";
import { windowsBundle, windowsLauncher } from "../../src/bootstrap/windows-node";
import { windowsTask } from "../helpers/node-files";
import { patched, planOf } from "../helpers/clusters";

export const token = "abcdef.0123456789abcdef";
export const signature = "signature-of-a-private-url";
export const facts = { apiHost: "192.0.2.1", caCertificate: "certificate" };
export const joinTask = "hybrid-k8s-join";
export const loaderTask = "hybrid-k8s-loader";
export const networkTask = "hybrid-k8s-network";
export const customDataPath = "C:\\AzureData\\CustomData.bin";

/** Hands the launcher what the loader would fetch. */
export function commandOf(node, accounts?) {
  const bundles = `'${windowsBundle(bootSettings(node, { facts })).toString("base64")}', '${setupBundle(node, { facts, accounts })}'`;
  return `${windowsLauncher()}exit (Start-NodeSetup -BundleFile '${customDataPath}' -Bundles ${bundles})`;
}

/** As the node's Member does. */
export const offerSetup = (api, node, cluster) =>
  api.offer(setupSecretOf(node.name).path, token, { files: setupBundle(node, { facts: cluster }) });

/** A new VM as Azure hands it over, with its custom data, and a mirror that has its programs. */
export async function azureVm(image = { containers: true }, tls?) {
  const machine = await WindowsMachine.create(image);
  const mirror = await startMirror(tls);
  const base = { mirror: { files: mirror.base }, pools: { win: { windowsVersion: "2022" } } };
  const nodeOf = (patch = {}) => planOf(patched(base, patch)).nodes.find(({ os }) => os === "windows")!;
  mirror.stock(nodeOf().downloads, machine.standIn);
  machine.write(customDataPath, Buffer.from(customData(nodeOf(), token), "base64"));
  return {
    machine,
    mirror,
    nodeOf,
    /** Puts a file on the mirror, and gives the `csiProxy` setting for it. */
    csiProxyFrom(name, content) {
      const url = `${mirror.base}/${name}?sig=${signature}`;
      mirror.offer(url, content);
      return { enabled: true, url, sha256: sha256(content) };
    },
    async dispose() {
      mirror.close();
      await machine.dispose();
    },
  };
}

/** A prelude that records what cmdlets are handed, in C:\\lab\\module-logging-PID.log. */
export const moduleLogging = fs.readFileSync(require.resolve("../../rig/windows/module-logging.ps1"), "utf8");

/** A prelude that plays Calico, pods and the clock. */
export const calicoStubs = fs.readFileSync(require.resolve("../../rig/windows/calico-stubs.ps1"), "utf8");

export const MOUNT = "C:\\lab\\container";
export const STARTED = "C:\\lab\\facts\\task-started";

/** Mounts the task's Secret, and runs its command as the Job's container. */
export function runContainer(machine, task, prelude = "") {
  const { command, data } = windowsTask(task);
  machine.remove(MOUNT);
  for (const [name, content] of Object.entries(data)) machine.write(`${MOUNT}\\task\\${name}`, content);
  return machine.run(`${prelude}$env:CONTAINER_SANDBOX_MOUNT_POINT = '${MOUNT}'\n${command.at(-1)}`);
}

/** Plays the Task Scheduler: runs what is registered, once it has been started. */
export async function runScheduler(machine, prelude = "") {
  await machine.until(() => machine.startedTask());
  const { Actions } = JSON.parse(machine.read(`C:\\lab\\facts\\task ${machine.startedTask()}`));
  machine.remove(STARTED);
  return machine.run(`${prelude}& '${/-File (\S+)$/.exec(Actions[0].Arguments)![1]}'`);
}

export function succeeded(result) {
  assert.equal(result.code, 0, result.stderr);
  return result;
}

export function assertNoSecret(text) {
  for (const secret of [token.split(".")[1], signature]) assert.ok(!text.includes(secret), text);
}

const productFolders = ["C:\\hybrid-k8s", "C:\\k", "C:\\Program Files\\containerd", "C:\\etc", "C:\\opt"];

export function productFiles(machine): string[] {
  return productFolders
    .flatMap((folder) =>
      fs
        .readdirSync(machine.hostPath(folder), { recursive: true, encoding: "utf8" })
        .map((name) => `${folder}\\${name.replaceAll("/", "\\")}`),
    )
    .filter((file) => fs.statSync(machine.hostPath(file)).isFile())
    .sort();
}

/** Each service as "start type, status, dependencies". */
export const servicesOf = ({ services }) =>
  Object.fromEntries(
    Object.keys(services).map((name) => [
      name,
      [services[name].start, services[name].status, ...services[name].dependsOn].join(" "),
    ]),
  );
