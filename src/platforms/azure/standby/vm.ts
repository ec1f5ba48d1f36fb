// One VM: its state, and the operations on it.
import type { HttpAnswer } from "../../../support/http";
import { errorOf, type Fault, faultOf, jsonOf, sentenceOf } from "./answers";
import type { Session } from "./session";

const QUERY = "?api-version=2024-07-01";
const VM_ID =
  /^\/subscriptions\/[\w-]+\/resourceGroups\/[^/?#\\]+\/providers\/Microsoft\.Compute\/virtualMachines\/[\w-]+$/i;

/** For this long after a request, an unchanged VM state may only mean that the operation has not begun. */
const STALE_SECONDS = 60;

export type Action = "start" | "restart" | "deallocate" | "powerOff";

interface Body {
  readonly properties?: {
    readonly storageProfile?: { readonly osDisk?: { readonly diffDiskSettings?: object } };
    readonly instanceView?: { readonly statuses?: readonly (Fault & { readonly time?: string })[] };
  };
}

export interface VmState {
  /** Such as "running", "stopped" or "deallocated". Azure sometimes leaves it out. */
  readonly power?: string;
  /** An operation is under way, so `power` may be about to change. */
  readonly isChanging: boolean;
  /** When the last operation ended, and why it failed if it did. */
  readonly endedAt?: string;
  readonly fault?: Fault;
  readonly isEphemeral: boolean;
}

function stateOf({ properties = {} }: Body): VmState {
  const statusOf = (kind: string) => properties.instanceView?.statuses?.find(({ code }) => code?.startsWith(kind));
  const last = statusOf("ProvisioningState/");
  const [, outcome = "", code] = last?.code?.split("/") ?? [];
  return {
    power: statusOf("PowerState/")?.code?.split("/")[1],
    isChanging: /^(creating|updating|deleting)$/i.test(outcome),
    endedAt: last?.time,
    fault: /^failed$/i.test(outcome) ? { code, message: last?.message } : undefined,
    isEphemeral: properties.storageProfile?.osDisk?.diffDiskSettings !== undefined,
  };
}

/** A 404 is also what an unknown subscription gets, or a proxy's own page. */
const isAbsence = (answer: HttpAnswer) =>
  answer.status === 404 && /^(Resource(Group)?)?NotFound$/.test(faultOf(answer).code ?? "");

function refusalOf(answer: HttpAnswer): Error {
  const [lead, fault] = [`Azure answered ${answer.status}`, faultOf(answer)];
  if (fault.code !== "AuthorizationFailed") return errorOf(lead, fault);
  // Deleting a VM deletes the role on it, so Azure answers 403 for a deleted VM, not 404.
  const causes = "The VM is gone, or the service lacks its role there. A new role takes up to ten minutes to work";
  const fix = "If this lasts, run `pulumi up --refresh`, and check azure.standbyRoleId if you have set it.";
  return new Error(`${sentenceOf(lead, { code: fault.code })} ${causes}. ${fix}`);
}

export class Vm {
  constructor(
    private readonly id: string,
    private readonly session: Session,
  ) {
    if (!VM_ID.test(id)) throw new Error(`${id} is not the id of an Azure VM.`);
  }

  /** Undefined if the VM does not exist. */
  async read(): Promise<VmState | undefined> {
    const answer = await this.session.request("GET", `${this.id}${QUERY}&$expand=instanceView`);
    if (isAbsence(answer)) return undefined;
    if (answer.status !== 200) throw refusalOf(answer);
    return stateOf(jsonOf(answer));
  }

  /** Resolves when the operation has finished. */
  async run(action: Action, before: VmState): Promise<void> {
    const accepted = await this.session.request("POST", `${this.id}/${action}${QUERY}`);
    if (accepted.status === 200) return;
    if (accepted.status !== 202) throw refusalOf(accepted);
    if (!(await this.#follow(accepted))) await this.#watch(before);
  }

  /** False if the operation cannot be read. Its address is outside the VM, so a role on the VM alone may not reach it. */
  async #follow(accepted: HttpAnswer): Promise<boolean> {
    const { session } = this;
    const { "azure-asyncoperation": operation, location } = accepted.headers;
    const path = session.pathOf(operation ?? location);
    if (path === undefined) return false;
    for (let answer = accepted; ;) {
      await session.poll(answer);
      answer = await session.request("GET", path);
      if ([403, 404].includes(answer.status)) return false;
      if (answer.status >= 300) throw refusalOf(answer);
      const ofLocation = answer.status === 202 ? "InProgress" : "Succeeded";
      const status = operation === undefined ? ofLocation : String(jsonOf(answer).status);
      if (/^succeeded$/i.test(status)) return true;
      if (/^(failed|cancell?ed)$/i.test(status)) throw errorOf(`Azure's operation ended as ${status}`, faultOf(answer));
    }
  }

  /** The VM's own state tells how its last operation ended. */
  async #watch(before: VmState): Promise<void> {
    const { session } = this;
    const began = session.seconds;
    let hasBegun = false;
    for (;;) {
      const state = await this.read();
      if (state === undefined) throw new Error("The VM was deleted meanwhile.");
      hasBegun ||= state.isChanging || state.endedAt !== before.endedAt || session.seconds - began >= STALE_SECONDS;
      if (hasBegun && !state.isChanging) {
        if (state.fault) throw errorOf("Azure's operation ended as Failed", state.fault);
        return;
      }
      await session.poll();
    }
  }
}
