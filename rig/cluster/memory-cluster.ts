import type { Access } from "../../src/kube/api";
import { Progress } from "../../src/kube/progress";
import type { Context } from "../../src/lifecycle/context";
import { RunMemory } from "../../src/lifecycle/run";
import type { NodePlan } from "../../src/plan/types";
import { openStore } from "../../src/snapshots/open";
import { platforms } from "../../src/platforms";
import type { Machine } from "../azure/machines";
import { FakeClock } from "../fake-clock";
import { MemoryApi } from "./memory-api";
import { SimulatedCluster } from "./simulated-cluster";

const authority = { caCertPem: "the cluster's authority", caPrivateKeyPem: "its key" };

/** The simulated cluster on a fake clock and without a socket, for calling the lifecycle or its adapters directly. */
export class MemoryCluster extends SimulatedCluster {
  readonly clock: FakeClock;
  readonly api: MemoryApi;
  readonly access: Access;
  /** The messages that stay in the user's output. */
  readonly logged: string[] = [];
  /** The status lines, with the second of the run at which each was shown. */
  readonly statuses: { line: string; row?: string; second: number }[] = [];
  #ids = 0;

  constructor() {
    const [clock, api] = [new FakeClock(), new MemoryApi()];
    super({
      now: () => clock.now(),
      serve: async (store, _authority, _address, _port, options) => api.serve(store, options?.evict),
    });
    this.clock = clock;
    this.api = api;
    this.access = { server: api.server, caCertificate: authority.caCertPem };
  }

  /** The context of a new Pulumi command, which knows nothing of earlier ones. */
  newRun(environment: Context["environment"] = {}): Context {
    this.clock.beginRun();
    return {
      clock: this.clock,
      log: (line) => void this.logged.push(line),
      progress: new Progress(this.clock, (line, row) => {
        this.statuses.push({ line, row, second: this.clock.elapsedSeconds() });
      }),
      connect: () => this.api,
      environment,
      randomId: () => `id-${++this.#ids}`,
      openStore,
      platforms,
      memory: new RunMemory(),
    };
  }

  /** Starts a node's machine. The first master founds the cluster, unless another is running. */
  start({ name, os, role, index, kubernetesVersion }: NodePlan, token: string): Promise<void> {
    const machine = { name, computerName: name, os } as Machine;
    if (role === "agent") return this.boot({ machine, token });
    const virtualAddress = new URL(this.api.server).hostname;
    return this.boot({ machine, token, version: kubernetesVersion, authority, virtualAddress }, index === 0);
  }

  /** Ends a node's machine, and tells the cluster nothing. */
  stop(name: string): Promise<void> {
    return this.delete({ name } as Machine);
  }
}
