// Rotates the key that encrypts Secrets. Each round ends on every master before the next begins, so at any moment every
// master can read every key in use. The cluster's list says where a killed run stopped.
import { type Access, type Api, hasStatus } from "../kube/api";
import { listMasters, whyNotReady } from "../kube/nodes";
import { persist, remindDuring, waitFor } from "../kube/wait";
import { messageOf } from "../support/text";
import { apiOf, type Context } from "./context";
import { openKeyListOfCluster } from "./control-plane";
import { type KeyList, readKeyList, writeKeyList } from "./key-list";
import { runTask } from "./tasks";

export interface RotationInputs {
  readonly access: Access;
  /** `controlPlane.encryptionKeyRevision`, above 0. */
  readonly revision: number;
  readonly pauseImage: string;
  /** For a master's task. */
  readonly seconds: number;
}

const REWRITES_AT_ONCE = 8;

const isApplied = ({ keys, applied }: KeyList) => keys.join() === applied?.join();

export async function isRotated(api: Api, revision: number): Promise<boolean> {
  const list = await readKeyList(api);
  return list !== undefined && isApplied(list) && list.keys.join() === String(revision);
}

function readyMasters(api: Api): Promise<string[]> {
  const advice = "Every master must take each step of a rotation. Fix or replace it, and run `pulumi up` again.";
  return waitFor(api, { what: "every master", seconds: 90, advice }, async () => {
    const masters = await listMasters(api);
    for (const master of masters) {
      const reason = whyNotReady(master, { withoutAddons: true });
      if (reason !== undefined) return `${master.metadata.name} is not Ready: ${reason}.`;
    }
    return masters.map(({ metadata }) => metadata.name);
  });
}

/** Gives all masters a list of keys at once, which is safe because no API server restarts for it. */
async function round(context: Context, { access, pauseImage, seconds }: RotationInputs, keys: readonly string[]) {
  const api = apiOf(context, access);
  const masters = await readyMasters(api);
  const store = (list: KeyList) => persist(api, "the list of keys to be stored", () => writeKeyList(api, list));
  api.progress.step(`Giving every master the encryption keys of revisions ${keys.join(", ")}.`);
  await store({ keys });
  const send = (name: string) =>
    runTask(api.about(name), context.platforms, { name, os: "linux", pauseImage }, { kind: "set-keys", keys }, seconds);
  for (const outcome of await Promise.allSettled(masters.map(send)))
    if (outcome.status === "rejected") throw outcome.reason;
  await store({ keys, applied: keys });
  return keys;
}

/** The API server stores even an unchanged object again, if it was under another key than the first. */
async function rewrite(api: Api, namespace: string, name: string): Promise<void> {
  const path = `/api/v1/namespaces/${namespace}/secrets/${encodeURIComponent(name)}`;
  const once = () =>
    api.text("PATCH", path, {}).catch(async (error: unknown) => {
      // A Secret that has outlived its namespace gets this answer too.
      if (!hasStatus(error, 404) || (await api.find(path)) !== undefined) throw error;
    });
  await persist(api, "the API server", once).catch((error: unknown) => {
    throw new Error(
      `The Secret ${namespace}/${name} could not be rewritten, so the earlier key is kept. ${messageOf(error)} Fix that, and run \`pulumi up\` again.`,
    );
  });
}

async function rewriteSecrets(api: Api): Promise<void> {
  const list = () => api.list<{ metadata: { namespace: string; name: string } }>("/api/v1/secrets");
  const waiting = (await persist(api, "the list of Secrets", list)).map(({ metadata }) => metadata);
  const status = `Rewriting ${waiting.length} Secrets`;
  api.progress.step(`${status}.`);
  const rewriteAll = async () => {
    while (waiting.length > 0)
      await Promise.all(
        waiting.splice(0, REWRITES_AT_ONCE).map(({ namespace, name }) => rewrite(api, namespace, name)),
      );
  };
  await remindDuring(api, status, "no limit", rewriteAll());
}

export async function rotate(context: Context, inputs: RotationInputs): Promise<void> {
  const api = apiOf(context, inputs.access);
  const wanted = String(inputs.revision);
  const list = await waitFor(api, { what: "the list of keys", seconds: 120 }, async () => {
    await openKeyListOfCluster(api);
    return (await readKeyList(api)) ?? "There is none.";
  });
  let keys = isApplied(list) ? list.keys : await round(context, inputs, list.keys);
  if (!keys.includes(wanted)) keys = await round(context, inputs, [...keys, wanted]);
  if (keys[0] !== wanted) keys = await round(context, inputs, [wanted, ...keys.filter((key) => key !== wanted)]);
  if (keys.length === 1) return;
  await rewriteSecrets(api);
  await round(context, inputs, [wanted]);
}
