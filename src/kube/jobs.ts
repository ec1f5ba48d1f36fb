// Runs a task on a node, in a privileged Job on Linux and a HostProcess Job on Windows.
import { type NodeTask, type PackedTask, ROLLED_BACK, WINDOWS_TASK_FOLDER } from "../bootstrap/tasks";
import type { NodePlan } from "../plan/types";
import { digestOf } from "../support/digest";
import { type Api, ApiError } from "./api";
import { ensureNamespace, NAMESPACE } from "./namespace";
import { persist, type Wait, waitFor } from "./wait";

const JOBS = `/apis/batch/v1/namespaces/${NAMESPACE}/jobs`;
const CORE = `/api/v1/namespaces/${NAMESPACE}`;
const SECRETS = `${CORE}/secrets`;

/** A task on a master may restart the API server. */
const RESTART_SECONDS = 30;

/** A task runs the host's own programs, so any image would do. The pause image is the one that every node has. */
export type TaskTarget = Pick<NodePlan, "name" | "os" | "pauseImage">;

export interface Task extends PackedTask {
  readonly kind: NodeTask["kind"];
  /** Used in the Job's name instead of `kind`. */
  readonly purpose?: "before-restore";
}

interface TaskPod {
  readonly metadata: { readonly name: string };
  readonly status?: {
    readonly phase?: string;
    readonly message?: string;
    readonly containerStatuses?: readonly {
      readonly state?: {
        readonly waiting?: { reason?: string; message?: string };
        readonly terminated?: { message?: string };
      };
    }[];
  };
}

function linuxPod(container: object, secret: string) {
  const folders = ["usr", "lib", "lib64"];
  const access = {
    securityContext: { privileged: true, runAsUser: 0 },
    envFrom: [{ secretRef: { name: secret } }],
    volumeMounts: folders.map((name) => ({ name, mountPath: `/${name}`, readOnly: true })),
  };
  const volumes = folders.map((name) => ({ name, hostPath: { path: `/${name}` } }));
  return { hostPID: true, containers: [{ ...container, ...access }], volumes };
}

function windowsPod(container: object, secret: string) {
  return {
    securityContext: { windowsOptions: { hostProcess: true, runAsUserName: "NT AUTHORITY\\SYSTEM" } },
    containers: [{ ...container, volumeMounts: [{ name: "task", mountPath: WINDOWS_TASK_FOLDER }] }],
    volumes: [{ name: "task", secret: { secretName: secret } }],
  };
}

function jobOf(name: string, node: TaskTarget, { kind, command }: Task) {
  const container = {
    name: "task",
    image: node.pauseImage,
    command,
    terminationMessagePolicy: "FallbackToLogsOnError",
  };
  const spec = {
    ...(node.os === "linux" ? linuxPod : windowsPod)(container, name),
    nodeName: node.name,
    nodeSelector: { "kubernetes.io/os": node.os },
    hostNetwork: true,
    automountServiceAccountToken: false,
    // So that it runs even on a node that is full, cordoned or without a network.
    priorityClassName: "system-node-critical",
    tolerations: [{ operator: "Exists" }],
    restartPolicy: "Never",
  };
  const metadata = { name, labels: { "hybrid-k8s/task": kind, "hybrid-k8s/node": node.name } };
  return { metadata, spec: { backoffLimit: 0, ttlSecondsAfterFinished: 3600, template: { spec } } };
}

function awaitPod(api: Api, jobUid: string, wait: Wait): Promise<TaskPod> {
  return waitFor(api, { ...wait, startingSeconds: RESTART_SECONDS }, async () => {
    const [pod] = await api.list<TaskPod>(`${CORE}/pods`, {
      labelSelector: `batch.kubernetes.io/controller-uid=${jobUid}`,
    });
    if (pod === undefined)
      return `Its Job in the namespace ${NAMESPACE} has no pod. An admission policy may refuse it.`;
    if (pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed") return pod;
    const waiting = pod.status?.containerStatuses?.[0]?.state?.waiting;
    return `Its pod ${NAMESPACE}/${pod.metadata.name} is ${waiting?.message ?? waiting?.reason ?? pod.status?.phase ?? "Pending"}.`;
  });
}

function causeOf({ status }: TaskPod): string {
  const output = status?.containerStatuses?.[0]?.state?.terminated?.message ?? status?.message ?? "It gave no reason.";
  return output.trim().split(/\r?\n/).at(-1) ?? "";
}

/** The same on every run, so that what a killed run left is overwritten. The Job's Secret has this name too. */
export const jobNameOf = (kind: Task["kind"] | NonNullable<Task["purpose"]>, node: string): string =>
  `${kind}-${digestOf(node)}`;

const removeJob = (api: Api, name: string) => api.remove(`${JOBS}/${name}`, { propagationPolicy: "Background" });

/** Deletes a Job, and the Secret of its name. A task that has begun runs on, since the node runs it as a service. */
export async function removeTask(api: Api, name: string): Promise<void> {
  await api.remove(`${SECRETS}/${name}`);
  await removeJob(api, name);
}

/** The names of all Jobs and Secrets in our namespace. */
export async function listTasks(api: Api): Promise<Set<string>> {
  const lists = await Promise.all([JOBS, SECRETS].map((path) => api.list<{ metadata: { name: string } }>(path)));
  return new Set(lists.flat().map(({ metadata }) => metadata.name));
}

/** A task failed, and its node is known to be as it was before. After any other error, the task may still be running. */
export class TaskUndone extends Error {}

async function startJob(api: Api, name: string, node: TaskTarget, task: Task, what: string): Promise<string> {
  try {
    return await persist(api, `${what} to be accepted`, async () => {
      await ensureNamespace(api);
      await removeJob(api, name);
      await api.put(SECRETS, { metadata: { name }, stringData: task.data });
      return (await api.send<{ metadata: { uid: string } }>("POST", JOBS, jobOf(name, node, task))).metadata.uid;
    });
  } catch (error) {
    throw error instanceof ApiError ? new TaskUndone(`The cluster refused ${what}. ${error.message}`) : error;
  }
}

/** Gives the task's output when asked to `read` it. On the node, a task waits for any earlier one to end. */
export async function runJob(api: Api, node: TaskTarget, task: Task, seconds: number, read = false): Promise<string> {
  const name = jobNameOf(task.purpose ?? task.kind, node.name);
  const what = `the task "${task.kind}" on ${node.name}`;
  const cleanUp = () => persist(api, `the Job ${name} to be deleted`, () => removeTask(api, name), 60);
  let output = "";
  try {
    const wait = { what, status: `Running the task "${task.kind}"`, seconds };
    const pod = await awaitPod(api, await startJob(api, name, node, task, what), wait);
    if (pod.status?.phase === "Failed") {
      const cause = `On ${node.name}: ${causeOf(pod)}`;
      throw cause.endsWith(ROLLED_BACK) ? new TaskUndone(cause) : new Error(cause);
    }
    const log = `${CORE}/pods/${pod.metadata.name}/log`;
    if (read) output = await persist(api, `the output of ${what}`, () => api.text("GET", log));
  } catch (error) {
    await cleanUp().catch(() => undefined);
    throw error;
  }
  await cleanUp();
  return output;
}
