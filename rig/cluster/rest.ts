// The Kubernetes API's verbs on a store, whatever carries the request.
import type { Props } from "../providers/provider";
import { deletePodsOf } from "./jobs";
import { discoveryAt, nodeTable } from "./kubectl";
import { ApiError, mergePatch, type Address, type ObjectStore } from "./objects";

export interface Request {
  method: string;
  /** With its query. */
  path: string;
  body?: Props;
  /** Whether a patch is a server-side apply, which may create its object. */
  applies?: boolean;
  /** Whether the client asks for a table to print, as kubectl does. */
  wantsTable?: boolean;
  isAuthorized: boolean;
}

/** Throws when a disruption budget forbids it. */
export type Evict = (pod: Address) => Props;

function addressOf(pathname: string): Address {
  const path = /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?$/.exec(pathname);
  if (!path) throw new ApiError(404, "NotFound", `The stand-in does not serve ${pathname}.`);
  return { namespace: path[1], resource: path[2]!, name: path[3] && decodeURIComponent(path[3]) };
}

/** Selectors made of `key`, `key=value` and `key!=value`. */
function selects(selector: string | null, valueOf: (key: string) => unknown): boolean {
  return (selector?.split(",") ?? []).every((term) => {
    const [, key, operator, value] = /^([\w./-]+)(?:(==?|!=)(.*))?$/.exec(term) ?? [];
    if (!key) throw new ApiError(400, "BadRequest", `The stand-in cannot read the selector ${term}.`);
    return operator ? (valueOf(key) === value) !== (operator === "!=") : valueOf(key) !== undefined;
  });
}

function list(store: ObjectStore, address: Address, query: URLSearchParams): Props {
  const items = store
    .list(address)
    .filter((object) => selects(query.get("labelSelector"), (key) => object.metadata.labels?.[key]))
    .filter((object) =>
      selects(query.get("fieldSelector"), (key) => key.split(".").reduce((at, step) => at?.[step], object)),
    );
  return { kind: "List", apiVersion: "v1", metadata: {}, items };
}

function answer(store: ObjectStore, evict: Evict, request: Request): Props | string {
  const { pathname, searchParams } = new URL(request.path, "https://localhost");
  const fault = store.fault?.(pathname);
  if (fault) throw new ApiError(fault, "Injected", "An injected fault.");
  if (["/readyz", "/livez", "/healthz"].includes(pathname)) return "ok";
  if (!request.isAuthorized) throw new ApiError(401, "Unauthorized", "Unauthorized");
  const evicted = request.method === "POST" && /^(.+\/pods\/[^/]+)\/eviction$/.exec(pathname)?.[1];
  if (evicted) return evict(addressOf(evicted));
  const logged = /^(.+\/pods\/[^/]+)\/log$/.exec(pathname)?.[1];
  if (logged) return store.get(addressOf(logged)).log ?? "";
  const discovery = discoveryAt(pathname);
  if (discovery) return discovery;
  const address = addressOf(pathname);
  if (request.wantsTable && address.resource === "nodes")
    return nodeTable(address.name ? [store.get(address)] : list(store, address, searchParams).items);
  const { body = {}, applies } = request;
  switch (`${request.method} ${address.name ? "object" : "collection"}`) {
    case "GET collection":
      return list(store, address, searchParams);
    case "POST collection":
      return store.create(address, body);
    case "GET object":
      return store.get(address);
    case "PUT object":
      store.get(address);
      return store.put(address, body);
    case "PATCH object": {
      if (Array.isArray(body)) throw new ApiError(415, "UnsupportedMediaType", "The stand-in has no JSON patch.");
      return store.put(address, mergePatch(applies ? store.find(address) : store.get(address), body));
    }
    case "DELETE object":
      // By default, a Job's pods outlive it.
      if (address.resource === "jobs" && body.propagationPolicy === "Background")
        deletePodsOf(store, store.get(address));
      return store.delete(address);
    default:
      throw new ApiError(405, "MethodNotAllowed", `The stand-in has no ${request.method} of ${pathname}.`);
  }
}

/** Like the real server, it tells its health to anybody, and nothing else. */
export function respond(store: ObjectStore, evict: Evict, request: Request): { status: number; body: Props | string } {
  try {
    return { status: request.method === "POST" ? 201 : 200, body: answer(store, evict, request) };
  } catch (error) {
    const { code = 500, reason, message } = error as ApiError;
    return { status: Number(code) || 500, body: { kind: "Status", status: "Failure", code, reason, message } };
  }
}
