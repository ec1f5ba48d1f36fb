// Makes scaling down share the Leases. The autoscaler drains a node before it tells its provider, which is too late to ask
// for them. So it is told that no node has been unneeded for long enough, except in the one group whose Leases are held.
import type { Api } from "../kube/api";
import { releaseLeases, tryLeases } from "../kube/leases";
import { hasTaint } from "../kube/taints";
import { SCALE_DOWN_HOLDER } from "../lifecycle/standby-service";
import { BEING_DRAINED, UNNEEDED } from "../lifecycle/standby-state";
import { type Overview, type Managed, taintedAt } from "./overview";
import type { Group } from "./groups";

/** How long a group may scale down once its Leases are held: three of the autoscaler's scans. */
const WINDOW_MS = 30_000;

/** Extra time for the autoscaler to taint a node that it chose at the very end of the window. */
const GRACE_MS = 20_000;

/**
 * The pause between windows, in which a rollout can take the Leases. The autoscaler ignores a window for minutes after
 * it has added a node.
 */
const PAUSE_MS = { used: 10_000, ignored: 60_000 };

interface Window {
  /** Absent for Leases that an earlier process took. */
  readonly group?: string;
  readonly until: number;
}

export class ScaleDown {
  /** The autoscaler's `--scale-down-unneeded-time`, once it has told that. */
  unneededSeconds = Infinity;
  #window?: Window;
  #pausedUntil = 0;
  /** When each group last had a window that was ignored. */
  readonly #ignored = new Map<string, number>();

  constructor(private readonly api: Api) {}

  isOpen(group: string): boolean {
    return this.#window?.group === group && this.api.clock.now() < this.#window.until;
  }

  /** Takes the Leases for a group that has a node to spare, or releases them if the autoscaler has let them go unused. */
  async review({ holders, managed }: Overview, groups: readonly Group[]): Promise<void> {
    const now = this.api.clock.now();
    if (!holders.has(SCALE_DOWN_HOLDER)) {
      this.#window = undefined;
      if (now >= this.#pausedUntil) await this.#open(groups, now);
      return;
    }
    const { group, until } = (this.#window ??= { until: now });
    const isDraining = managed.some(
      ({ live, state }) => !state.idle && state.phase === "awake" && hasTaint(live, BEING_DRAINED),
    );
    if (isDraining || now < until + GRACE_MS) return;
    if (group !== undefined) this.#ignored.set(group, now);
    await this.#close(PAUSE_MS.ignored);
  }

  /** A node of this group has been drained and made idle, so it no longer counts as out of service. */
  async done(group: string): Promise<void> {
    this.#ignored.delete(group);
    await this.#close(PAUSE_MS.used);
  }

  /** The largest group goes first, which keeps the zones balanced. */
  async #open(groups: readonly Group[], now: number): Promise<void> {
    const isRipe = (node: Managed) => now - taintedAt(node, UNNEEDED) >= this.unneededSeconds * 1000;
    const lastIgnored = ({ id }: Group) => this.#ignored.get(id) ?? 0;
    const candidates = groups
      .filter(({ members, minSize }) => members.length > minSize && members.some(isRipe))
      .sort((a, b) => lastIgnored(a) - lastIgnored(b) || b.members.length - a.members.length);
    for (const { id, members } of candidates) {
      const policy = members[0]?.policy;
      if (!policy || !(await tryLeases(this.api, SCALE_DOWN_HOLDER, policy.pool, policy.limits))) continue;
      this.#window = { group: id, until: this.api.clock.now() + WINDOW_MS };
      return;
    }
  }

  async #close(pause: number): Promise<void> {
    this.#window = undefined;
    this.#pausedUntil = this.api.clock.now() + pause;
    await releaseLeases(this.api, SCALE_DOWN_HOLDER);
  }
}
