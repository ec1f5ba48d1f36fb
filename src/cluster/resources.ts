// The program's side of the dynamic resources. What they do is in provider/.
import * as pulumi from "@pulumi/pulumi";
import type { ClusterLedgerInputs } from "../lifecycle/cluster-ledger";
import type { LedgerRecord } from "../lifecycle/ledger-record";
import type { PoolLedgerInputs } from "../lifecycle/pool-ledger";
import type { ReadinessInputs } from "../lifecycle/readiness";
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

abstract class Dynamic extends pulumi.CustomResource {
  constructor(
    type: string,
    provider: keyof Providers,
    name: string,
    inputs: pulumi.Inputs,
    opts: pulumi.CustomResourceOptions,
  ) {
    super(
      `pulumi-nodejs:dynamic/hybrid-k8s:${type}`,
      name,
      { ...inputs, __provider: stub(provider) },
      { ...opts, additionalSecretOutputs: ["access", "token", "windowsPassword", "accounts"] },
    );
  }
}

export class Ledger extends Dynamic {
  declare readonly foundingRun: pulumi.Output<string>;
  declare readonly roster: pulumi.Output<string[]>;
  declare readonly boots: pulumi.Output<LedgerRecord["boots"]>;

  constructor(
    name: string,
    inputs: Inputs<ClusterLedgerInputs> | Inputs<PoolLedgerInputs>,
    opts: pulumi.CustomResourceOptions,
  ) {
    const provider = "assumptions" in inputs ? "poolLedger" : "ledger";
    super("Ledger", provider, name, { ...inputs, foundingRun: undefined, boots: undefined, roster: undefined }, opts);
  }
}

export class Gate extends Dynamic {
  declare readonly server: pulumi.Output<string>;

  constructor(name: string, inputs: Inputs<GateInputs>, opts: pulumi.CustomResourceOptions) {
    super("Gate", "gate", name, { ...inputs, server: undefined }, opts);
  }
}

export class Member extends Dynamic {
  constructor(name: string, inputs: Inputs<MemberInputs>, opts: pulumi.CustomResourceOptions) {
    super("Member", "member", name, inputs, opts);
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
