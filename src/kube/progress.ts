// The status lines that tell the user what a run is doing.
import { printable } from "../description/file/problems";
import type { Clock } from "./clock";

/** `row` names the place in the display that the line belongs to, if it has one. */
export type ShowStatus = (line: string, row?: string) => void;

const MAX_LENGTH = 500;

/** For all the waits of a run together, so that 1,000 joining nodes do not flood the log. */
const REMINDERS_A_MINUTE = 20;

/** Text from the cluster must not move the cursor. Pulumi reads `<{%` as a colour code, and crashes on an unknown one. */
export const forDisplay = (text: string): string => printable(text).replaceAll("<{%", "< {%");

/** As in "45 s", "30 min" and "2 min 10 s". */
export function durationOf(seconds: number): string {
  const whole = Math.round(seconds);
  const [minutes, rest] = [Math.floor(whole / 60), whole % 60];
  if (minutes === 0) return `${rest} s`;
  return rest === 0 ? `${minutes} min` : `${minutes} min ${rest} s`;
}

export class Progress {
  #isFinished = false;

  constructor(
    private readonly clock: Clock,
    private readonly show: ShowStatus,
    private readonly scope: { readonly node?: string; readonly row?: string } = {},
    /** When the latest reminders were shown. Every Progress that is derived from this one shares the list. */
    private readonly reminded: number[] = [],
  ) {}

  /** The same display, with lines that begin with a node's name, or that go to a row. */
  for(scope: Progress["scope"]): Progress {
    return new Progress(this.clock, this.show, { ...this.scope, ...scope }, this.reminded);
  }

  /** Says that a step begins. It is always shown. */
  step(text: string): void {
    const { node, row } = this.scope;
    const line = forDisplay(`${node === undefined ? "" : `${node}: `}${text}`.replace(/\s+/g, " ").trim());
    this.show(line.length > MAX_LENGTH ? `${line.slice(0, MAX_LENGTH - 3)}...` : line, row);
  }

  /** Says how the work ended. Only the first call is shown, so a general "Done." never replaces a more exact line. */
  finish(text: string): void {
    if (!this.#isFinished) this.step(text);
    this.#isFinished = true;
  }

  /** Says that a wait goes on. Returns false, and shows nothing, if the last minute has had too many reminders. */
  remind(text: string): boolean {
    const now = this.clock.now();
    if (now - (this.reminded.at(-REMINDERS_A_MINUTE) ?? -Infinity) < 60_000) return false;
    if (this.reminded.push(now) > REMINDERS_A_MINUTE) this.reminded.shift();
    this.step(text);
    return true;
  }
}
