// Runs a task on a node, in a privileged Job on Linux and a HostProcess Job on Windows.
import { type NodeTask, type PackedTask, WINDOWS_TASK_FOLDER } from "../bootstrap/tasks";
import type { NodePlan } from "../plan/types";
import { digestOf } from "../support/digest";
import type { Api } from "./api";
import { ensureNamespace, NAMESPACE } from "./namespace";
import { persist, waitFor } from "./wait";

const JOBS = `/apis/batch/v1/namespaces/${NAMESPACE}/jobs`;
const CORE = `/api/v1/namespaces/${NAMESPACE}`;

/** A task runs the host's own programs, so any image would do. The pause image is the one that every node has. */
export type TaskTarget = Pick<NodePlan, "name" | "os" | "pauseImage">;

export interface Task extends PackedTask {
  readonly kind: NodeTask["kind"];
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

function awaitPod(api: Api, jobUid: string, what: string, seconds: number): Promise<TaskPod> {
  return waitFor(api, { what, seconds }, async () => {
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

/** Gives the task's output when asked to `read` it. On the node, a task waits for any earlier one to end. */
export async function runJob(api: Api, node: TaskTarget, task: Task, seconds: number, read = false): Promise<string> {
  // The same on every run, so that what a killed run left is overwritten.
  const name = `${task.kind}-${digestOf(node.name)}`;
  const removeJob = () => api.remove(`${JOBS}/${name}`, { propagationPolicy: "Background" });
  const what = `the task "${task.kind}" on ${node.name}`;
  const { metadata } = await persist(api, `${what} to be accepted`, async () => {
    await ensureNamespace(api);
    await removeJob();
    await api.put(`${CORE}/secrets`, { metadata: { name }, stringData: task.data });
    return api.send<{ metadata: { uid: string } }>("POST", JOBS, jobOf(name, node, task));
  });
  try {
    const pod = await awaitPod(api, metadata.uid, what, seconds);
    if (pod.status?.phase === "Failed") throw new Error(`On ${node.name}: ${causeOf(pod)}`);
    return read
      ? await persist(api, `the output of ${what}`, () => api.text("GET", `${CORE}/pods/${pod.metadata.name}/log`))
      : "";
  } finally {
    const cleanUp = () => Promise.all([removeJob(), api.remove(`${CORE}/secrets/${name}`)]);
    await persist(api, `the Job ${name} to be deleted`, cleanUp, 60).catch(() => undefined);
  }
}
