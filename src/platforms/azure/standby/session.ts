// The requests of one power operation, which share one deadline.
import type { Clock } from "../../../kube/clock";
import type { HttpAnswer, HttpRequest, send } from "../../../support/http";
import { pauseAfter } from "../preflight/arm";
import { faultOf, isBusy, Passing, sentenceOf } from "./answers";
import type { Tokens } from "./token";

/** Azure gives the guest OS some minutes to shut down, and may then queue the operation behind a disk operation. */
const OPERATION_SECONDS = 1200;

/** The pauses between these add up to more than the 70 s that the metadata service may be away. */
const ATTEMPTS = 8;

/** Azure allows each VM 12 reads a minute, which the cloud controller and the disk driver draw on too. */
const POLL_SECONDS = 10;

export interface Connection {
  /** Azure Resource Manager in the cluster's cloud. The token goes to no other host. */
  readonly origin: string;
  readonly route: Pick<HttpRequest, "proxy" | "trustedCertificates">;
  readonly tokens: Tokens;
  readonly clock: Clock;
  readonly transport: typeof send;
}

export class Session {
  readonly #began: number;

  constructor(private readonly connection: Connection) {
    this.#began = connection.clock.now();
  }

  get seconds(): number {
    return (this.connection.clock.now() - this.#began) / 1000;
  }

  /** The path and query of a link of Azure's, unless it leads to another host. */
  pathOf(link: string | string[] | undefined): string | undefined {
    if (typeof link !== "string" || !URL.canParse(link)) return undefined;
    const { origin, pathname, search } = new URL(link);
    return origin === this.connection.origin ? pathname + search : undefined;
  }

  /** Retries temporary failures, and returns the first other answer. `path` starts with a slash. */
  async request(method: "GET" | "POST", path: string): Promise<HttpAnswer> {
    for (let attempt = 1, failures = 0; ; attempt++) {
      try {
        return await this.#try(method, path);
      } catch (error) {
        if (!(error instanceof Passing) || (!error.how.isQueue && ++failures === ATTEMPTS)) throw error;
        const backoff = Math.min(2 ** (attempt - 1), 30);
        await this.#pause((error.how.seconds ?? backoff) + this.connection.clock.random(), error.message);
      }
    }
  }

  /** Waits before the next look at an operation, as long as the last answer asks. */
  poll(last?: HttpAnswer): Promise<void> {
    const seconds = (last && this.#retryAfter(last)) ?? POLL_SECONDS;
    return this.#pause(Math.max(seconds, 1), "The operation is still under way.");
  }

  #retryAfter({ headers }: HttpAnswer): number | undefined {
    return pauseAfter({ retryAfter: headers["retry-after"] }, this.connection.clock.now());
  }

  async #pause(seconds: number, why: string): Promise<void> {
    if (this.seconds + seconds > OPERATION_SECONDS)
      throw new Error(`Azure needs more than ${OPERATION_SECONDS} s. ${why}`);
    await this.connection.clock.sleep(seconds * 1000);
  }

  async #try(method: string, path: string): Promise<HttpAnswer> {
    const { origin, route, tokens, transport } = this.connection;
    const headers = { authorization: `Bearer ${await tokens.get()}`, accept: "application/json" };
    const answer = await transport(new URL(origin + path), { ...route, method, headers, seconds: 60 }).catch(
      Passing.unreachable("Azure Resource Manager"),
    );
    const { status } = answer;
    const fault = faultOf(answer);
    if (status === 401) tokens.forget();
    const isQueue = status === 429 || (status === 409 && isBusy(fault));
    if (!isQueue && ![401, 408, 500, 502, 503, 504].includes(status)) return answer;
    throw new Passing(sentenceOf(`Azure answered ${status}`, fault), { isQueue, seconds: this.#retryAfter(answer) });
  }
}
