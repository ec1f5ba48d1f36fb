// Calls to vCenter's Automation API. They log in again when the session has expired, and retry while vCenter is busy.
import type { Timing } from "../../../kube/clock";
import type { Settings } from "../../../standby/layout";
import { hasType, parseJson, Refusal } from "./refusal";
import { Session } from "./session";
import type { VCenterSettings } from "./settings";
import { NoAnswer, type Transport, transportTo } from "./transport";

export interface Call {
  readonly method: "GET" | "POST";
  readonly path: string;
  /** Completes "when asked to ...". */
  readonly what: string;
  /** The privilege that it takes on the VM. */
  readonly privilege: string;
  /** Not idempotent, such as a reset. It is retried only when vCenter has said that it did nothing. */
  readonly actsEachTime?: boolean;
  /** How long it is tried again. */
  readonly patienceSeconds?: number;
}

const PATIENCE_SECONDS = 300;

/**
 * vCenter answers a power operation only when it has finished. After a timeout, a retry finds the operation still
 * running, or done.
 */
const answerSeconds = { GET: 30, POST: 180 };

const MAX_PAUSE_MS = 30_000;

function mayRepeat({ actsEachTime }: Call, error: unknown): boolean {
  if (error instanceof NoAnswer) return !actsEachTime;
  if (!(error instanceof Refusal) || error.isOfStoppedTools) return false;
  if ([502, 504].includes(error.status)) return !actsEachTime;
  return [429, 503].includes(error.status) || hasType(error, "RESOURCE_BUSY");
}

export class Client {
  readonly #transport: Transport;
  readonly #session: Session;

  constructor(
    settings: Settings<VCenterSettings>,
    private readonly timing: Timing,
  ) {
    this.#transport = transportTo(settings);
    this.#session = new Session(this.#transport, settings.platform, timing.clock);
  }

  /** Gives the answer's JSON, if it has any. */
  async call(call: Call): Promise<unknown> {
    const { clock, log } = this.timing;
    const deadline = clock.now() + (call.patienceSeconds ?? PATIENCE_SECONDS) * 1000;
    for (let pause = 1000; ; pause = Math.min(pause * 2, MAX_PAUSE_MS)) {
      try {
        return await this.#tryOnce(call);
      } catch (error) {
        const asked = error instanceof Refusal ? error.retryAfterSeconds * 1000 : 0;
        const wait = asked + pause * (0.5 + clock.random());
        if (!mayRepeat(call, error) || clock.now() + wait > deadline) throw error;
        log(`${(error as Error).message} Trying again in ${Math.ceil(wait / 1000)} s.`);
        await clock.sleep(wait);
      }
    }
  }

  async #tryOnce(call: Call, mayLogInAgain = true): Promise<unknown> {
    const { method, path, what, privilege } = call;
    const token = await this.#session.token();
    const headers = { "vmware-api-session-id": token, accept: "application/json" };
    const answer = await this.#transport(path, { method, headers, seconds: answerSeconds[method] });
    if (answer.status < 300) return parseJson(answer.body);
    if (answer.status === 401 && mayLogInAgain) {
      this.#session.expire(token);
      return this.#tryOnce(call, false);
    }
    throw new Refusal(what, answer, answer.status === 403 ? `Give the service's account ${privilege} on that VM.` : "");
  }
}
