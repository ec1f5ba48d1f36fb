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

export interface Refusal extends Omit<Reply, "body"> {
  message?: string;
}

function replyOf({ message = "An injected fault.", ...rest }: Refusal): Reply {
  return { ...rest, body: JSON.stringify({ kind: "Status", message }) };
}

export class MemoryApi implements Transport {
  readonly server = "https://192.0.2.5:6443";
  /** Every request, in order. */
  readonly calls: Call[] = [];
  /** Sees each request first. A status or refusal that it gives is the reply, and the request then has no effect. */
  intercept?: (call: Call) => number | Refusal | undefined | void;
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
    if (fault) return replyOf(typeof fault === "number" ? { status: fault } : fault);
    const { status, body } = respond(this.#served.store, this.#served.evict, { ...call, isAuthorized: true });
    return { status, body: typeof body === "string" ? body : JSON.stringify(body) };
  }
}
