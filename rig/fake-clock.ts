import type { Clock } from "../src/kube/clock";

/**
 * A clock that jumps to the end of the earliest sleep as soon as nothing else can run. That is right only for code that
 * waits for promises and this clock alone, and for no socket or file.
 */
export class FakeClock implements Clock {
  #now = Date.parse("2027-01-01T00:00:00Z");
  #runBegan = this.#now;
  readonly #sleepers: { until: number; wake: () => void }[] = [];
  #isJumpDue = false;
  #seed = 1;

  now(): number {
    return this.#now;
  }

  elapsedSeconds(): number {
    return (this.#now - this.#runBegan) / 1000;
  }

  /** The same numbers in every test. */
  random(): number {
    this.#seed = (this.#seed * 48_271) % 2_147_483_647;
    return this.#seed / 2_147_483_647;
  }

  /** Starts `elapsedSeconds` again, as a new command does. */
  beginRun(): void {
    this.#runBegan = this.#now;
  }

  sleep(milliseconds: number): Promise<void> {
    return new Promise((wake) => {
      this.#sleepers.push({ until: this.#now + milliseconds, wake });
      this.#sleepers.sort((a, b) => a.until - b.until);
      this.#jumpWhenIdle();
    });
  }

  #jumpWhenIdle(): void {
    if (this.#isJumpDue || this.#sleepers.length === 0) return;
    this.#isJumpDue = true;
    setImmediate(() => {
      const { until, wake } = this.#sleepers.shift()!;
      this.#now = until;
      this.#isJumpDue = false;
      wake();
      this.#jumpWhenIdle();
    });
  }
}
