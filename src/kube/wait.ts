import { ApiError, hasStatus } from "./api";
import type { Timing } from "./clock";
import { durationOf, type Progress } from "./progress";

type Waiter = Timing & { readonly progress: Progress };

export interface Wait {
  /** Completes "Waiting for ...". */
  readonly what: string;
  /** Begins a status line in place of "Waiting for WHAT", where that would be long or repeat the node's name. */
  readonly status?: string;
  readonly seconds: number;
  /** What to do about a time-out. */
  readonly advice?: string;
  /** How long 403 may go on. An API server that is starting forbids everything until it has its role bindings. */
  readonly startingSeconds?: number;
}

/** A wait is first reported after this long. A new obstacle is reported no sooner after the last line. */
const SOONEST_MS = 10_000;
const REPEAT_MS = 60_000;
const FIRST_PAUSE_MS = 250;

/** A server that answers with errors may be overloaded, so it is asked less often. */
const nextPause = (pause: number, error?: ApiError) =>
  error?.status === undefined ? Math.min(pause * 1.5, 3000) : Math.min(pause * 2, 15_000);

/** Returns a function to call with each obstacle that a wait sees. It reports one now and then. */
function reminderOf({ clock, progress }: Waiter, status: string, limit: string): (obstacle?: string) => void {
  const start = clock.now();
  let last: { at: number; obstacle?: string } = { at: start };
  return (obstacle = "") => {
    const now = clock.now();
    if (now - last.at < (obstacle === last.obstacle ? REPEAT_MS : SOONEST_MS)) return;
    const isShown = progress.remind(`${status} (${durationOf((now - start) / 1000)} so far, ${limit}). ${obstacle}`);
    if (isShown) last = { at: now, obstacle };
  };
}

/** Reports on work that cannot be polled, such as a download, until it ends. */
export async function remindDuring<T>(waiter: Waiter, status: string, limit: string, work: Promise<T>): Promise<T> {
  const remind = reminderOf(waiter, status, limit);
  const ended = work.then(
    () => true,
    () => true,
  );
  while (!(await Promise.race([ended, waiter.clock.sleep(SOONEST_MS)]))) remind();
  return work;
}

/**
 * Polls `look`, which returns either a text that says what is still in the way, or its result. An error of the API that
 * may pass counts as being in the way, since masters restart and load balancers lag. Any other is thrown at once.
 */
export async function waitFor<Found extends object | undefined>(
  waiter: Waiter,
  { what, status = `Waiting for ${what}`, seconds, advice = "", startingSeconds = 0 }: Wait,
  look: () => Promise<string | Found>,
): Promise<Found> {
  const { clock, interrupt } = waiter;
  const start = clock.now();
  const deadline = start + seconds * 1000;
  const remind = reminderOf(waiter, status, `limit ${durationOf(seconds)}`);
  let forbiddenSince: number | undefined;
  for (let pause = FIRST_PAUSE_MS; ;) {
    let failure: ApiError | undefined;
    const obstacle = await look().catch((error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
      const isStarting =
        hasStatus(error, 403) && clock.now() - (forbiddenSince ??= clock.now()) < startingSeconds * 1000;
      if (!error.mayPass && !isStarting) throw error;
      return (failure = error).message;
    });
    if (typeof obstacle !== "string") return obstacle;
    await interrupt?.();
    if (!hasStatus(failure, 403)) forbiddenSince = undefined;
    const earliestRetry = clock.now() + (failure?.retryAfterSeconds ?? 0) * 1000;
    if (earliestRetry >= deadline) {
      const waited = Math.min(seconds, Math.round((clock.now() - start) / 1000));
      throw new Error(`Gave up after ${waited} s of waiting for ${what}. ${obstacle} ${advice}`.trim());
    }
    remind(obstacle);
    await clock.sleep(Math.min(earliestRetry + pause * (0.5 + clock.random()), deadline) - clock.now());
    pause = nextPause(pause, failure);
  }
}

/** Repeats a call that is safe to repeat until the API accepts it, or refuses it for good. */
export async function persist<T>(waiter: Waiter, what: string, call: () => Promise<T>, seconds = 120): Promise<T> {
  return (await waitFor(waiter, { what, seconds }, async () => ({ result: await call() }))).result;
}
