// The few Kubernetes API calls that the dynamic resources make.
import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
import * as https from "node:https";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { ClusterFacts } from "../bootstrap/types";
import { messageOf } from "../support/text";
import { isRecord } from "../support/values";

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
  /** `status` is absent when the server gave no answer. */
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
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

export class Api {
  readonly server: string;
  readonly #options: Omit<https.RequestOptions, "headers"> & { headers?: OutgoingHttpHeaders };
  readonly #timeoutMs: number;

  constructor(access: Access, timeoutSeconds = 20) {
    this.server = access.server;
    this.#timeoutMs = timeoutSeconds * 1000;
    // No connection is kept: behind a load balancer, the next request may need another master.
    this.#options = { ca: access.caCertificate, cert: access.clientCertificate, key: access.clientKey, agent: false };
    if (access.token !== undefined) this.#options.headers = { authorization: `Bearer ${access.token}` };
  }

  text(method: string, path: string, body?: unknown): Promise<string> {
    const payload = body === undefined ? "" : JSON.stringify(body);
    const headers = {
      ...this.#options.headers,
      "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
      // Node states none for a DELETE, whose options the server then ignores.
      "content-length": Buffer.byteLength(payload),
    };
    const options = { ...this.#options, method, headers, signal: AbortSignal.timeout(this.#timeoutMs) };
    return new Promise((resolve, reject) => {
      const unreachable = (error: Error) => {
        const cause = error.name === "AbortError" ? "it did not answer in time" : error.message;
        reject(new ApiError(`Cannot reach ${this.server}: ${cause}.`));
      };
      const request = https.request(this.server + path, options, (response) => {
        const chunks: Buffer[] = [];
        response.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", unreachable);
        response.on("end", () => {
          const [status, answer] = [response.statusCode ?? 0, Buffer.concat(chunks).toString()];
          if (status < 300) resolve(answer);
          else
            reject(
              new ApiError(`${this.server} answered ${method} ${path} with ${status}: ${causeIn(answer)}`, status),
            );
        });
      });
      request.on("error", unreachable).end(payload);
    });
  }

  /** A body of any size, as a stream. The time limit is on silence, not on the whole. */
  async download(path: string, signal?: AbortSignal): Promise<IncomingMessage> {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const request = https.get(this.server + path, { ...this.#options, signal, timeout: this.#timeoutMs }, resolve);
      request.on("timeout", () => request.destroy(new Error("it did not answer in time")));
      request.on("error", (error) => {
        reject(new ApiError(`Cannot reach ${this.server}: ${error.message}.`));
      });
    });
    const status = response.statusCode ?? 0;
    if (status === 200) return response;
    const cause = causeIn(await readText(response));
    throw new ApiError(`${this.server} answered GET ${path} with ${status}: ${cause}`, status);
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

export interface Wait {
  /** Completes "Waiting for ...". */
  readonly what: string;
  readonly seconds: number;
  /** What to do about a time-out. */
  readonly advice?: string;
}

const PROGRESS_MS = 60_000;

/**
 * Repeats `look` for as long as it gives a text, which says what is in the way, and then gives what it found. The API's
 * own errors count as being in the way, since masters restart and load balancers lag.
 */
export async function waitFor<Found extends object | undefined>(
  { what, seconds, advice = "" }: Wait,
  look: () => Promise<string | Found>,
): Promise<Found> {
  const start = Date.now();
  let reported = start;
  for (let pause = 250; ; pause = Math.min(pause * 1.5, 3000)) {
    const obstacle = await look().catch((error: unknown) => {
      if (error instanceof ApiError) return messageOf(error);
      throw error;
    });
    if (typeof obstacle !== "string") return obstacle;
    if (Date.now() - start >= seconds * 1000) {
      throw new Error(`Gave up after ${seconds} s of waiting for ${what}. ${obstacle} ${advice}`.trim());
    }
    if (Date.now() - reported >= PROGRESS_MS) {
      reported = Date.now();
      console.log(`Waiting for ${what} (${Math.round((reported - start) / 1000)} s). ${obstacle}`);
    }
    await sleep(pause);
  }
}

/** Repeats a call that is safe to repeat until the API accepts it. */
export async function persist<T>(what: string, call: () => Promise<T>, seconds = 120): Promise<T> {
  return (await waitFor({ what, seconds }, async () => ({ result: await call() }))).result;
}
