// A program's settings as it will read them: the user's flags over the package's and kubeadm's.
import { isGateOn } from "../../kubelet/gates";
import { scalarFrom } from "../../kubelet/flag-syntax";
import { bareFlag } from "../../kubelet/flags";
import { Table } from "../../kubelet/tables";
import { secondsOf } from "../../kubelet/units";
import type { Program } from "../../support/control-plane";
import type { Path } from "../../support/problems";
import { minorNumberOf } from "../../support/versions";
import type { ClusterSpec } from "../schema";
import { presetFlags } from "./presets";
import apiServer from "./tables/kube-apiserver.json";
import controllerManager from "./tables/kube-controller-manager.json";
import scheduler from "./tables/kube-scheduler.json";

/** Deprecated flags still work, but the help leaves them out. */
export const unlistedFlags = {
  apiServer: {
    "apiserver-count": [[33, 37, "int"]],
    "audit-webhook-batch-initial-backoff": [[33, 37, "duration"]],
    "default-watch-cache-size": [[33, 37, "int"]],
    "kubelet-port": [[33, 37, "uint"]],
    "kubelet-read-only-port": [[33, 37, "uint"]],
  },
  controllerManager: { "allow-untagged-cloud": [[33, 37, "bool"]], "node-sync-period": [[33, 37, "duration"]] },
};

/** Each flag's type, as the program's help names it. scripts/control-plane-tables.ts writes the tables. */
export const flagTables = {
  apiServer: new Table<string>({ ...apiServer, ...unlistedFlags.apiServer }),
  controllerManager: new Table<string>({ ...controllerManager, ...unlistedFlags.controllerManager }),
  scheduler: new Table<string>(scheduler),
};

export const itemsOf = (list: string): string[] => list.split(",").flatMap((item) => item.trim() || []);

/** A program would take a space after a comma for a part of the next item. */
function tidied(value: string, type: string | undefined): string {
  if (type === "strings") return itemsOf(value).join(",");
  return value === "" && type === "bool" ? "true" : value;
}

/** A rule's objection to a set of flags. It is reported at the first of them that the user wrote. */
export interface Finding {
  readonly flags: readonly string[];
  readonly message: string;
  readonly isWarning?: boolean;
}

export const refusal = (message: string, ...flags: string[]): Finding => ({ flags, message });
export const warning = (message: string, ...flags: string[]): Finding => ({ flags, message, isWarning: true });

export class ProgramSettings {
  readonly version: string;
  readonly minor: number;
  /** The user's flags, by their bare names. */
  readonly given: ReadonlyMap<string, string>;
  readonly presets: Readonly<Record<string, string>>;

  constructor(
    readonly program: Program,
    readonly spec: ClusterSpec,
  ) {
    this.version = spec.kubernetesVersion;
    this.minor = minorNumberOf(this.version);
    const written = Object.entries(spec.controlPlane[program].flags);
    this.given = new Map(written.map(([name, value]) => [bareFlag(name), tidied(value, this.typeOf(bareFlag(name)))]));
    this.presets = presetFlags(program, spec);
  }

  typeOf(flag: string): string | undefined {
    return flagTables[this.program].get(flag, this.version);
  }

  /** Undefined unless the user wrote this flag. */
  pathOf(flag: string): Path | undefined {
    const written = Object.keys(this.spec.controlPlane[this.program].flags).find((name) => bareFlag(name) === flag);
    return written === undefined ? undefined : ["controlPlane", this.program, "flags", written];
  }

  presetOf(flag: string): string | undefined {
    return Object.hasOwn(this.presets, flag) ? this.presets[flag] : undefined;
  }

  /** Whether the user gives a flag the value that it has anyway. */
  restates(flag: string): boolean {
    const [value, preset] = [this.given.get(flag), this.presetOf(flag)];
    if (value === undefined || preset === undefined) return false;
    const meaningOf = (text: string) => scalarFrom(text, this.typeOf(flag)?.replace(/^version.*/, "bool"));
    return meaningOf(value) === meaningOf(preset);
  }

  /** Empty when nobody sets the flag. */
  text(flag: string): string {
    return this.given.get(flag) ?? this.presetOf(flag) ?? "";
  }

  items(flag: string): string[] {
    return itemsOf(this.text(flag));
  }

  /** A duration is in seconds. NaN for text that is refused for its type, which makes every comparison false. */
  number(flag: string, byDefault = 0): number {
    const text = this.text(flag);
    if (text === "") return byDefault;
    return this.typeOf(flag) === "duration" ? secondsOf(text) : Number(text);
  }

  isOn(flag: string, byDefault = false): boolean {
    return this.text(flag) === "" ? byDefault : scalarFrom(this.text(flag), "bool") === true;
  }

  /** Undefined for a gate that this release lacks. */
  gate(name: string): boolean | undefined {
    const { controlPlane } = this.spec;
    return isGateOn(name, { ...controlPlane.featureGates, ...controlPlane[this.program].featureGates }, this.version);
  }
}
