// Reads from Azure Resource Manager. Each distinct question is asked once.
import type { Clock } from "../../../kube/clock";

export interface Answer {
  readonly status: number;
  readonly body: string;
  readonly retryAfter?: string;
}

export type Transport = (url: URL, token: string, seconds: number) => Promise<Answer>;

export interface Connection {
  readonly endpoint: string;
  readonly token: string;
  readonly transport: Transport;
  readonly clock: Pick<Clock, "now" | "sleep">;
}

/** A path with its query, which has at least `api-version`. */
export interface Question {
  readonly path: string;
  readonly query: Readonly<Record<string, string>>;
  /** A longer timeout, for a slow query. */
  readonly seconds?: number;
}

const TIMEOUT_SECONDS = 20;
const ATTEMPTS = 4;
const LONGEST_PAUSE_SECONDS = 30;
const mayPass = [408, 429, 500, 502, 503, 504];

/**
 * The error codes that mean "this resource does not exist". A 404 alone does not: an unknown subscription or API
 * version gets one too, and a proxy may send one.
 */
const absence = /^(?!Subscription)\w*(NotFound|Deprecated)$/;

/** Azure's own message is left out, since it repeats ids that may be secret. */
class ArmError extends Error {
  readonly isAbsence: boolean;

  constructor({ status, body }: Answer) {
    const code = /"code"\s*:\s*"(\w{1,80})"/.exec(body)?.[1];
    super(`it answered ${status}${code === undefined ? "" : ` ${code}`}`);
    this.isAbsence = status === 404 && absence.test(code ?? "");
  }
}

export const isAbsence = (error: unknown): boolean => error instanceof ArmError && error.isAbsence;

/** Gives undefined for what does not exist. */
export const orNothing = <T>(asked: Promise<T>): Promise<T | undefined> =>
  asked.catch((error: unknown) => {
    if (isAbsence(error)) return undefined;
    throw error;
  });

export const same = (one: string | undefined, other: string | undefined): boolean =>
  one?.toLowerCase() === other?.toLowerCase();

/** Some answers name a region as "West Europe". */
export const isRegion = (name: string | undefined, location: string): boolean =>
  same(name?.replaceAll(" ", ""), location);

export class Arm {
  readonly #connection: Connection;
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  get<T>({ path, query, seconds }: Question): Promise<T> {
    const url = new URL(this.#connection.endpoint);
    url.pathname = path;
    url.search = Object.entries(query)
      .map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
      .join("&");
    return this.#once(url.href.toLowerCase(), url, seconds);
  }

  /** Follows every page. An empty page may still link to another. */
  async list<T>(question: Question): Promise<T[]> {
    type Page = { readonly value: readonly T[]; readonly nextLink?: string | null };
    const followed = new Set<string>();
    let page = await this.get<Page>(question);
    const items = [...page.value];
    while (page.nextLink) {
      const url = new URL(page.nextLink);
      if (url.origin !== new URL(this.#connection.endpoint).origin) throw new Error("its next page is on another host");
      if (followed.has(url.href)) throw new Error("its pages go in a circle");
      followed.add(url.href);
      page = await this.#once<Page>(url.href, url, question.seconds);
      items.push(...page.value);
    }
    return items;
  }

  #once<T>(key: string, url: URL, seconds = TIMEOUT_SECONDS): Promise<T> {
    if (!this.#answers.has(key)) this.#answers.set(key, this.#read(url, seconds));
    return this.#answers.get(key) as Promise<T>;
  }

  async #read(url: URL, seconds: number): Promise<unknown> {
    const { transport, token, clock } = this.#connection;
    for (let attempt = 1; ; attempt++) {
      const answer = await transport(url, token, seconds);
      if (answer.status === 200) return parse(answer.body);
      const pause = pauseAfter(answer, clock.now()) ?? 2 ** (attempt - 1);
      if (!mayPass.includes(answer.status) || attempt === ATTEMPTS || pause > LONGEST_PAUSE_SECONDS)
        throw new ArmError(answer);
      await clock.sleep(pause * 1000);
    }
  }
}

/** Azure sends null for much that it could leave out. */
function parse(body: string): unknown {
  try {
    return JSON.parse(body, (_, value: unknown) => value ?? undefined);
  } catch {
    throw new Error("its answer was not JSON");
  }
}

/** In seconds. Retry-After gives those, or a date. */
export function pauseAfter({ retryAfter = "" }: Pick<Answer, "retryAfter">, now: number): number | undefined {
  const seconds = /^\d+$/.test(retryAfter) ? Number(retryAfter) : (Date.parse(retryAfter) - now) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(seconds, 0);
}
