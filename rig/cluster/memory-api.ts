// The stand-in API server, reached by a function call.
import { type Reply, type Transport, unreachable } from "../../src/kube/api";
import type { Props } from "../providers/provider";
import type { ObjectStore } from "./objects";
import { type Evict, respond } from "./rest";

export interface Call {
  method: string;
  /** With its query. */
  path: string;
  body?: Props;
}

export class MemoryApi implements Transport {
  readonly server = "https://192.0.2.5:6443";
  /** Every request, in order. */
  readonly calls: Call[] = [];
  /** Sees each request first. A status that it gives is the reply, and the request then has no effect. */
  intercept?: (call: Call) => number | undefined | void;
  #served?: { store: ObjectStore; evict: Evict };

  /** Until this is called, and after `close`, nothing answers. */
  serve(store: ObjectStore, evict: Evict = (pod) => store.delete(pod)) {
    this.#served = { store, evict };
    return { close: () => void (this.#served = undefined) };
  }

  async request(method: string, path: string, sent?: unknown): Promise<Reply> {
    const call = { method, path, body: sent === undefined ? undefined : JSON.parse(JSON.stringify(sent)) };
    this.calls.push(call);
    // As on a network, others get their turn while a request is under way.
    await Promise.resolve();
    if (!this.#served) throw unreachable(this.server, "connect ECONNREFUSED");
    const fault = this.intercept?.(call);
    if (fault) return { status: fault, body: JSON.stringify({ kind: "Status", message: "An injected fault." }) };
    const { status, body } = respond(this.#served.store, this.#served.evict, { ...call, isAuthorized: true });
    return { status, body: typeof body === "string" ? body : JSON.stringify(body) };
  }
}
