export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  sleep(milliseconds: number): Promise<void>;
  /** Since this command began. */
  elapsedSeconds(): number;
}

/** Shows the user one line of progress. */
export type Log = (line: string) => void;

/** What a wait needs. */
export interface Timing {
  readonly clock: Clock;
  readonly log: Log;
}
