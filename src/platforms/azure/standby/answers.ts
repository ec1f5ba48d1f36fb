// What Azure's answers mean.
import { NoCapacity } from "../../../standby/power";
import type { HttpAnswer } from "../../../support/http";
import { messageOf } from "../../../support/text";
import { isRecord, type Values } from "../../../support/values";

/** A failure that is worth another try. */
export class Passing extends Error {
  constructor(
    message: string,
    /**
     * `isQueue` means throttled or busy, which is retried until the operation's deadline. Other failures get only a few
     * tries.
     */
    readonly how: { readonly seconds?: number; readonly isQueue?: boolean } = {},
  ) {
    super(message);
  }

  static unreachable(what: string): (error: unknown) => never {
    return (error) => {
      throw new Passing(`${what} could not be reached: ${messageOf(error)}.`);
    };
  }
}

/** Empty for what is not a JSON object, such as a proxy's own page. */
export function jsonOf({ body }: HttpAnswer): Values {
  try {
    const parsed: unknown = JSON.parse(body, (_, value: unknown) => value ?? undefined);
    return isRecord(parsed) ? parsed : {};
  } catch {
    return {};
  }
}

export interface Fault {
  readonly code?: string;
  readonly message?: string;
  readonly details?: readonly Fault[];
}

export const faultOf = (answer: HttpAnswer): Fault => jsonOf(answer).error ?? {};

/** Such as ZonalAllocationFailed and OverconstrainedAllocationRequest. */
const noRoom = /AllocationFailed$|^Overconstrained|^SkuNotAvailable$|QuotaExceeded$/i;

/** An exceeded quota may have only the general code OperationNotAllowed, so the message is checked too. */
const isNoCapacity = ({ code = "", message = "", details = [] }: Fault): boolean =>
  noRoom.test(code) || (code === "OperationNotAllowed" && /\bquota\b/i.test(message)) || details.some(isNoCapacity);

/** Other conflicts, such as a lock or a VM that is being deleted, do not end by waiting. */
export const isBusy = ({ code = "", message = "" }: Fault): boolean =>
  /^(Conflict|AnotherOperationInProgress|OperationPreempted)$/.test(code) || /in progress/i.test(message);

/** `lead` is the start of the sentence. Azure's code and message complete it. */
export function sentenceOf(lead: string, { code, message }: Fault): string {
  const text = message?.replace(/\s+/g, " ").trim().slice(0, 400).replace(/\.$/, "");
  return `${lead}${code ? ` ${code}` : ""}${text ? `: ${text}` : ""}.`;
}

export const errorOf = (lead: string, fault: Fault): Error =>
  new (isNoCapacity(fault) ? NoCapacity : Error)(sentenceOf(lead, fault));
