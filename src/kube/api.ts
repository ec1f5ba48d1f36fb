// The few Kubernetes API calls that this package makes, over any transport.
import type { ClusterFacts } from "../bootstrap/types";
import { isRecord } from "../support/values";
import type { Clock, Log, Timing } from "./clock";
import { Progress } from "./progress";

/** How to reach a cluster as its administrator, with a client certificate or a token. Certificates and the key are PEM. */
export interface Access {
  readonly server: string;
  readonly caCertificate: string;
  readonly clientCertificate?: string;
  readonly clientKey?: string;
  readonly token?: string;
  /** The name of the node pool that holds this. Absent for the component that built the cluster. */
  readonly nodePool?: string;
}

/** What a node is told of the cluster that this leads to. */
export function factsOf({ server, caCertificate }: Access): ClusterFacts {
  const { hostname, port } = new URL(server);
  return { apiHost: hostname, apiPort: Number(port || 443), caCertificate };
}

export class ApiError extends Error {
  /** `status` is absent when the server gave no answer. `retryAfterSeconds` is how long it asked to be left alone. */
  constructor(
    message: string,
    readonly status?: number,
    readonly retryAfterSeconds = 0,
  ) {
    super(message);
  }

  /** Whether the same request may succeed later: after a time-out, a conflict, an expired list, throttling or a restart. */
  get mayPass(): boolean {
    return this.status === undefined || [408, 409, 410, 429, 500, 502, 503, 504].includes(this.status);
  }
}

/** Something answers at the API's address, but not with this cluster's certificate. */
export class UntrustedServer extends ApiError {
  override get mayPass(): boolean {
    return false;
  }
}

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof ApiError && error.status === status;

function causeIn(body: string): string {
  try {
    const status: unknown = JSON.parse(body);
    if (isRecord(status) && typeof status.message === "string") return status.message;
  } catch {
    // Health endpoints answer in plain text.
  }
  const failed = body.split("\n").filter((line) => !line.startsWith("[+]"));
  return failed.join(" ").slice(0, 300);
}

export interface Reply {
  readonly status: number;
  readonly body: string;
  /** The `Retry-After` header, which Kubernetes gives in seconds. */
  readonly retryAfter?: string;
}

/** Carries requests to one cluster. */
export interface Transport {
  readonly server: string;
  /** Gives the server's reply, whatever its status. Rejects with `unreachable` when there is none. */
  request(method: string, path: string, body?: unknown): Promise<Reply>;
}

export const unreachable = (server: string, cause: string): ApiError =>
  new ApiError(`Cannot reach ${server}: ${cause}.`);

export const refused = (server: string, method: string, path: string, { status, body, retryAfter }: Reply): ApiError =>
  new ApiError(
    `${server} answered ${method} ${path} with ${status}: ${causeIn(body)}`,
    status,
    Number(retryAfter) || 0,
  );

/** A client of one cluster. It carries the clock and the log on which to wait for that cluster. */
export class Api implements Timing {
  readonly server: string;
  readonly clock: Clock;
  readonly log: Log;
  readonly progress: Progress;
  readonly interrupt: Timing["interrupt"];
  readonly #transport: Transport;

  constructor(transport: Transport, { clock, log, progress, interrupt }: Timing) {
    this.server = transport.server;
    this.clock = clock;
    this.log = log;
    this.progress =
      progress ??
      new Progress(clock, (line) => {
        log(line);
      });
    this.interrupt = interrupt;
    this.#transport = transport;
  }

  /** The same client, whose waits end when `interrupt` throws. */
  interruptedBy(interrupt: Timing["interrupt"]): Api {
    return new Api(this.#transport, { clock: this.clock, log: this.log, progress: this.progress, interrupt });
  }

  /** The same client, whose status lines begin with this node's name. */
  about(node: string): Api {
    const { clock, log, interrupt } = this;
    return new Api(this.#transport, { clock, log, progress: this.progress.for({ node }), interrupt });
  }

  async text(method: string, path: string, body?: unknown): Promise<string> {
    const reply = await this.#transport.request(method, path, body);
    if (reply.status >= 300) throw refused(this.server, method, path, reply);
    return reply.body;
  }

  async send<T>(method: string, path: string, body?: unknown): Promise<T> {
    return JSON.parse(await this.text(method, path, body)) as T;
  }

  /** The object, or undefined if there is none. */
  async find<T>(path: string): Promise<T | undefined> {
    try {
      return await this.send<T>("GET", path);
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  async list<T>(path: string, selectors: Readonly<Record<string, string>> = {}): Promise<T[]> {
    const items: T[] = [];
    for (let next: string | undefined = ""; next !== undefined;) {
      const query: string = new URLSearchParams({ ...selectors, limit: "500", continue: next }).toString();
      const page = await this.send<{ items: T[]; metadata?: { continue?: string } }>("GET", `${path}?${query}`);
      items.push(...page.items);
      next = page.metadata?.continue === "" ? undefined : page.metadata?.continue;
    }
    return items;
  }

  /** Creates the object. Gives false, and changes nothing, if there is one of its name. */
  async create(collection: string, object: object): Promise<boolean> {
    try {
      await this.text("POST", collection, object);
      return true;
    } catch (error) {
      if (hasStatus(error, 409)) return false;
      throw error;
    }
  }

  /** Creates the object, or overwrites the one of its name. */
  async put(collection: string, object: { metadata: { name: string }; [field: string]: unknown }): Promise<void> {
    if (!(await this.create(collection, object)))
      await this.text("PUT", `${collection}/${object.metadata.name}`, object);
  }

  /** Deletes the object, if it is there. */
  async remove(path: string, options?: object): Promise<void> {
    try {
      await this.text("DELETE", path, options);
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
  }
}
