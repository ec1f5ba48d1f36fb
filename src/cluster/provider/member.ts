import { brotliCompressSync, brotliDecompressSync } from "node:zlib";
import type { dynamic } from "@pulumi/pulumi";
import type { Account } from "../../bootstrap/types";
import { stepSeconds } from "../../plan/steps";
import type { NodePlan } from "../../plan/types";
import { digestOf } from "../../support/digest";
import { messageOf } from "../../support/text";
import { Api, persist, waitFor } from "../../kube/api";
import { recordFounding, refuseWhileFounding } from "../../lifecycle/founding";
import { admit } from "../../lifecycle/admit";
import { releaseLeases } from "../../kube/leases";
import { MACHINE_ANNOTATION, Membership, type Subject } from "../../lifecycle/change";
import { ensureNamespace } from "../../kube/namespace";
import { hasJoined, type KubeNode, NODES } from "../../kube/nodes";
import { COMPLETED } from "./readiness";
import { hostRunOf, runOf } from "../../lifecycle/run";
import { forgetSetup, wasOffered } from "../../lifecycle/setup-secret";
import { differ, isKnown } from "./unknown";

interface Candidate extends Subject {
  /** Changes whenever the machine is rebuilt. */
  readonly machineId: string;
  /** The machine's id in Pulumi. A preview knows it for a machine that stays, when it may not know the other. */
  readonly resourceId: string;
  readonly token: string;
  /** Used only while the node joins, and never among the outputs. */
  readonly domainAccount?: Account;
}

export interface MemberInputs extends Omit<Candidate, "node"> {
  /** The node's plan as JSON. Pulumi passes one text on much faster than its many fields, and shows a change by field. */
  readonly node: string;
}

const parsed = (inputs: MemberInputs): Candidate => ({ ...inputs, node: JSON.parse(inputs.node) as NodePlan });

/** State holds a Member's inputs too, but a diff and a delete are given only this. */
interface MemberState extends Omit<Subject, "node">, Pick<Candidate, "machineId"> {
  /** The node's plan as JSON, in Brotli and base64. */
  readonly packedNode: string;
  /** The node has joined, but what follows that failed. */
  readonly unfinished?: boolean;
}

function stateOf({ node, access, pace, poolLimit, windowsPassword, accounts, machineId }: Candidate): MemberState {
  const packedNode = brotliCompressSync(JSON.stringify(node)).toString("base64");
  return {
    packedNode,
    access,
    pace,
    poolLimit,
    machineId,
    ...(windowsPassword === undefined ? {} : { windowsPassword }),
    ...(accounts === undefined ? {} : { accounts }),
  };
}

const unpacked = ({ packedNode, ...rest }: MemberState) => ({
  ...rest,
  node: JSON.parse(brotliDecompressSync(Buffer.from(packedNode, "base64")).toString()) as NodePlan,
});

/** Says whose Node it is. A token follows from the stack's secret and the node's name, and so outlasts a machine. */
const OWNER_ANNOTATION = "hybrid-k8s/owner";

/** A Node is marked only after it has joined. Until then, an agent is known by the setup that it was offered. */
function isOwn(live: KubeNode, { node, token }: Candidate, isRetry: boolean): boolean {
  const owner = live.metadata.annotations?.[OWNER_ANNOTATION];
  return owner === undefined ? isRetry || node.role === "controlPlane" : owner === digestOf(token);
}

const isOfAnotherMachine = (live: KubeNode | undefined, machineId: string) =>
  (live?.metadata.annotations?.[MACHINE_ANNOTATION] ?? machineId) !== machineId;

const nameIsTaken = (name: string) =>
  new Error(
    `The cluster's node ${name} is not this one, and is left as it is. Set another namePrefix. If its machine is gone, run \`kubectl delete node ${name}\`.`,
  );

/** Gives whether the node may have joined with older settings: in an earlier run, or with those of one. */
async function join(inputs: Candidate, membership: Membership): Promise<boolean> {
  const { node, machineId, token, pace } = inputs;
  const live = await membership.find(pace.joinSeconds);
  const isRetry = await persist("the API server", () => wasOffered(membership.api, node.name, token));
  if (live && !isOwn(live, inputs, isRetry)) throw nameIsTaken(node.name);
  if (isOfAnotherMachine(live, machineId)) await membership.leave();
  else if (hasJoined(live, node.role === "controlPlane")) return true;
  await membership.prepareJoin();
  await admit(inputs, pace.joinSeconds + stepSeconds(node, "beforeJoin"));
  return isRetry;
}

async function settle(
  { machineId, node, access, token }: Candidate,
  membership: Membership,
  mayBeOutdated: boolean,
): Promise<void> {
  await persist("the package's namespace", () => ensureNamespace(membership.api));
  if (node.role === "controlPlane") await persist("the API server", () => recordFounding(membership.api, access));
  await membership.mark(undefined, { [MACHINE_ANNOTATION]: machineId, [OWNER_ANNOTATION]: digestOf(token) });
  await persist(`the setup of ${node.name} to be deleted`, () => forgetSetup(membership.api, node.name));
  const isReplacement = await membership.isOut();
  if (mayBeOutdated) await membership.change();
  else await membership.runSteps();
  // A new node is not waited for here: the add-ons that make it Ready may come only after the Members.
  if (!isReplacement) return;
  await membership.awaitReady();
  await membership.putBack();
}

const GONE = "HYBRID_K8S_CLUSTER_IS_GONE";

/**
 * The end of a cluster drains nothing. It is known by the Readiness that went first, or by a cluster that never had one.
 * A node pool cannot tell a cluster that has gone from one that it cannot reach, and has to be told.
 */
async function isTeardown({ access }: Subject): Promise<boolean> {
  if (access.nodePool !== undefined) return process.env[GONE] === "true" || hostRunOf(access).tearingDown === true;
  const { tearingDown = false, updating = false } = runOf(access);
  if (tearingDown || updating) return tearingDown;
  return (await new Api(access, 8).find(COMPLETED).catch(() => undefined)) === undefined;
}

/** A machine's membership of the cluster. */
export const member: dynamic.ResourceProvider<MemberInputs, MemberState> = {
  diff(_id, state, inputs) {
    const [olds, news] = [unpacked(state), parsed(inputs)];
    runOf(olds.access).updating = true;
    const rebuilt = isKnown(news.machineId) ? olds.machineId !== news.machineId : !isKnown(news.resourceId);
    const changes = rebuilt || differ<Subject>(olds, news, ["node", "windowsPassword", "accounts"]);
    if (changes) refuseWhileFounding(olds.access, olds.node.name);
    return Promise.resolve({ changes, replaces: rebuilt ? ["machineId"] : [], deleteBeforeReplace: true });
  },

  async create(given) {
    const inputs = parsed(given);
    const membership = new Membership(inputs);
    const mayBeOutdated = await join(inputs, membership);
    await settle(inputs, membership, mayBeOutdated).catch((error: unknown) => {
      // Pulumi then keeps the resource: it updates it on the next run, or deletes it if the node is given up.
      const partial = {
        id: inputs.node.name,
        properties: { ...stateOf(inputs), unfinished: true },
        reasons: [messageOf(error)],
      };
      throw Object.assign(new Error(messageOf(error)), partial);
    });
    return { id: inputs.node.name, outs: stateOf(inputs) };
  },

  async update(_id, olds, inputs) {
    const news = parsed(inputs);
    const membership = new Membership(news);
    if (isOfAnotherMachine(await membership.find(), news.machineId)) throw nameIsTaken(news.node.name);
    if (olds.unfinished) await settle(news, membership, true);
    else await membership.change(unpacked(olds));
    return { outs: stateOf(news) };
  },

  async delete(_id, state) {
    const olds = unpacked(state);
    if (await isTeardown(olds)) return;
    refuseWhileFounding(olds.access, olds.node.name);
    const { current, access = olds.access } = runOf(olds.access);
    const { name, pool } = olds.node;
    const limits = { pace: current?.pace ?? olds.pace, poolLimit: current?.poolLimits[pool] ?? olds.poolLimit };
    const membership = new Membership({ ...olds, ...limits, access });
    if (access.nodePool !== undefined) {
      const wait = {
        what: "the API server",
        seconds: 30,
        advice: `If the cluster no longer exists, set ${GONE}=true.`,
      };
      await waitFor(wait, () => membership.api.find(`${NODES}/${name}`).then(() => undefined));
    }
    if (isOfAnotherMachine(await membership.find(), olds.machineId)) return;
    await membership.leave();
    // A node that is being replaced stays out of service until its successor is Ready.
    if (!current?.nodes.has(name)) await releaseLeases(membership.api, name);
  },
};
