import type { Progress } from "./progress";

export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  sleep(milliseconds: number): Promise<void>;
  /** Since this command began. */
  elapsedSeconds(): number;
  /** From 0 up to 1. It spreads the retries of nodes that wait at the same time. */
  random(): number;
}

/** Shows the user one line that stays in the output. */
export type Log = (line: string) => void;

/** What a wait needs. */
export interface Timing {
  readonly clock: Clock;
  readonly log: Log;
  /** For status lines, each of which replaces the last. Without it, they go to the log. */
  readonly progress?: Progress;
  /** Asked before each pause. It ends the wait by throwing. */
  readonly interrupt?: () => Promise<void>;
}
