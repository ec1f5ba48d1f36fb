// The program's side of the dynamic resources. What they do is in provider/.
import * as pulumi from "@pulumi/pulumi";
import type { ClusterLedgerInputs } from "../lifecycle/cluster-ledger";
import type { GuardInputs } from "../lifecycle/guard";
import type { LedgerRecord } from "../lifecycle/ledger-record";
import type { PoolLedgerInputs } from "../lifecycle/pool-ledger";
import type { ReadinessInputs } from "../lifecycle/readiness";
import type { RevocationInputs } from "../lifecycle/revocation";
import type { RotationInputs } from "../lifecycle/rotation";
import type { Providers } from "./provider";
import type { GateInputs } from "./provider/gate";
import type { MemberInputs } from "./provider/member-state";

export type Inputs<T> = { readonly [Key in keyof T]: pulumi.Input<T[Key]> };

/**
 * Pulumi keeps a dynamic provider's code in the state of each resource. This stub loads the installed package instead,
 * so that state stays small, a package update causes no diff, and a delete runs current code.
 */
const stub = (provider: keyof Providers) =>
  `exports.handler = () => require("module").createRequire(process.cwd() + "/")("pulumi-hybrid-k8s/provider").${provider};`;

/** Pulumi resolves the outputs within an input one by one. In `pulumi.output`, one unknown would hide all the rest. */
export const piecemeal = <T>(inputs: pulumi.Inputs) => inputs as pulumi.Input<T>;

const TYPE_PREFIX = "pulumi-nodejs:dynamic/hybrid-k8s:";

abstract class Dynamic extends pulumi.CustomResource {
  constructor(
    type: string,
    provider: keyof Providers,
    name: string,
    inputs: pulumi.Inputs,
    opts: pulumi.CustomResourceOptions,
  ) {
    super(
      TYPE_PREFIX + type,
      name,
      { ...inputs, __provider: stub(provider) },
      { ...opts, additionalSecretOutputs: ["access", "token", "windowsPassword", "accounts"] },
    );
  }
}

export class Run extends Dynamic {
  constructor(name: string, opts: pulumi.CustomResourceOptions) {
    // As an output, it would make the Run depend on all its parent's children, and those depend on the Run.
    const runUrn = new Promise((resolve) => pulumi.createUrn(name, `${TYPE_PREFIX}Run`, opts.parent).apply(resolve));
    super(
      "Run",
      "run",
      name,
      { isPreview: pulumi.runtime.isDryRun(), component: name, runUrn },
      { ...opts, id: "run" },
    );
  }
}

/** The outputs of this and the Ledger are undefined when a targeted update leaves the resource uncreated. */
export class Guard extends Dynamic {
  declare readonly component: pulumi.Output<string>;
  declare readonly kubernetesVersion: pulumi.Output<string | undefined>;
  declare readonly fixed: pulumi.Output<GuardInputs["fixed"] | undefined>;
  declare readonly nodes: pulumi.Output<GuardInputs["nodes"] | undefined>;
  declare readonly restore: pulumi.Output<string | undefined>;

  constructor(name: string, inputs: Inputs<GuardInputs>, opts: pulumi.CustomResourceOptions) {
    super("Guard", "guard", name, inputs, opts);
  }
}

const ledgerOutputs = [
  "foundingRun",
  "boots",
  "rebuilds",
  "baselines",
  "roster",
  "mending",
  "upgrading",
  "moved",
  "successors",
  "restoring",
  "restoreRun",
] as const;

export class Ledger extends Dynamic {
  declare readonly foundingRun: pulumi.Output<string | undefined>;
  declare readonly boots: pulumi.Output<LedgerRecord["boots"] | undefined>;
  declare readonly rebuilds: pulumi.Output<LedgerRecord["rebuilds"]>;
  declare readonly baselines: pulumi.Output<LedgerRecord["baselines"]>;
  declare readonly roster: pulumi.Output<string[] | undefined>;
  declare readonly mending: pulumi.Output<string[] | undefined>;
  declare readonly upgrading: pulumi.Output<boolean | undefined>;
  declare readonly moved: pulumi.Output<LedgerRecord["moved"]>;
  declare readonly successors: pulumi.Output<LedgerRecord["successors"]>;
  declare readonly restoring: pulumi.Output<LedgerRecord["restoring"]>;
  declare readonly restoreRun: pulumi.Output<LedgerRecord["restoreRun"]>;

  constructor(
    name: string,
    inputs: Inputs<ClusterLedgerInputs> | Inputs<PoolLedgerInputs>,
    opts: pulumi.CustomResourceOptions,
  ) {
    const provider = "assumptions" in inputs ? "poolLedger" : "ledger";
    super(
      "Ledger",
      provider,
      name,
      { ...inputs, ...Object.fromEntries(ledgerOutputs.map((key) => [key, undefined])) },
      opts,
    );
  }
}

export class Gate extends Dynamic {
  declare readonly server: pulumi.Output<string>;

  constructor(name: string, inputs: Inputs<GateInputs>, opts: pulumi.CustomResourceOptions) {
    super("Gate", "gate", name, { ...inputs, server: undefined }, opts);
  }
}

export class Member extends Dynamic {
  /** Never set, so it is unknown in an update exactly when the Member's step failed or was skipped. */
  declare readonly failure: pulumi.Output<undefined>;
  /** Only where it is an input. */
  declare readonly lastAddresses?: pulumi.Output<string[] | undefined>;

  constructor(name: string, inputs: Inputs<MemberInputs>, opts: pulumi.CustomResourceOptions) {
    super("Member", "member", name, { ...inputs, failure: undefined }, opts);
  }
}

export class Revocation extends Dynamic {
  constructor(name: string, inputs: Inputs<RevocationInputs>, opts: pulumi.CustomResourceOptions) {
    super("Revocation", "revocation", name, inputs, opts);
  }
}

export class Rotation extends Dynamic {
  constructor(name: string, inputs: Inputs<RotationInputs>, opts: pulumi.CustomResourceOptions) {
    super("Rotation", "rotation", name, inputs, opts);
  }
}

export class Readiness extends Dynamic {
  declare readonly certificateExpiry: pulumi.Output<string>;

  constructor(name: string, inputs: Inputs<ReadinessInputs>, opts: pulumi.CustomResourceOptions) {
    super("Readiness", "readiness", name, { ...inputs, certificateExpiry: undefined }, opts);
  }
}

export class PoolReadiness extends Dynamic {
  constructor(name: string, inputs: Inputs<ReadinessInputs>, opts: pulumi.CustomResourceOptions) {
    super("Readiness", "poolReadiness", name, inputs, opts);
  }
}
