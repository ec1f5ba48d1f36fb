// Users' state names this module, as "pulumi-hybrid-k8s/provider", and these exports. Never move or rename them.
import { randomBytes } from "node:crypto";
import { createProviders } from "./cluster/provider";
import { engineStatus } from "./cluster/provider/status";
import { httpsTransport } from "./kube/https";
import { Progress } from "./kube/progress";
import { systemClock } from "./kube/system-clock";
import { RunMemory } from "./lifecycle/run";
import { platforms } from "./platforms";
import { openStore } from "./snapshots/open";

// Pulumi loads this in a new process for each run, so one memory lasts exactly as long as its run.
export const { gate, guard, ledger, member, poolLedger, poolReadiness, readiness, revocation, rotation, run } =
  createProviders({
    connect: httpsTransport,
    openStore,
    clock: systemClock,
    log: (line) => {
      console.log(line);
    },
    // The engine gives its address as a provider's last argument.
    progress: new Progress(systemClock, engineStatus(process.argv.at(-1) ?? "")),
    environment: process.env,
    randomId: () => randomBytes(6).toString("hex"),
    platforms,
    memory: new RunMemory(),
  });
