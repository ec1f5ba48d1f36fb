import { messageOf } from "../support/text";
import { ApiError } from "./api";
import type { Timing } from "./clock";

export interface Wait {
  /** Completes "Waiting for ...". */
  readonly what: string;
  readonly seconds: number;
  /** What to do about a time-out. */
  readonly advice?: string;
}

const PROGRESS_MS = 60_000;

/**
 * Polls `look`, which returns either a text that says what is still in the way, or its result. An error of the API counts
 * as being in the way, since masters restart and load balancers lag.
 */
export async function waitFor<Found extends object | undefined>(
  { clock, log }: Timing,
  { what, seconds, advice = "" }: Wait,
  look: () => Promise<string | Found>,
): Promise<Found> {
  const start = clock.now();
  let reported = start;
  for (let pause = 250; ; pause = Math.min(pause * 1.5, 3000)) {
    const obstacle = await look().catch((error: unknown) => {
      if (error instanceof ApiError) return messageOf(error);
      throw error;
    });
    if (typeof obstacle !== "string") return obstacle;
    if (clock.now() - start >= seconds * 1000) {
      throw new Error(`Gave up after ${seconds} s of waiting for ${what}. ${obstacle} ${advice}`.trim());
    }
    if (clock.now() - reported >= PROGRESS_MS) {
      reported = clock.now();
      log(`Waiting for ${what} (${Math.round((reported - start) / 1000)} s). ${obstacle}`);
    }
    await clock.sleep(pause);
  }
}

/** Repeats a call that is safe to repeat until the API accepts it. */
export async function persist<T>(timing: Timing, what: string, call: () => Promise<T>, seconds = 120): Promise<T> {
  return (await waitFor(timing, { what, seconds }, async () => ({ result: await call() }))).result;
}
