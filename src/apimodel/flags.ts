// Finds and reads the flags of a `kubeletConfig` and its kin.
import { bareFlag } from "../kubelet/flags";
import type { Apimodel } from "./draft";
import type { Field } from "./field";
import type { Rank } from "./notes";

export const flagName = (flag: Field): string => `--${bareFlag(flag.key)}`;

/** `""""` is how an empty value was spelt, to survive PowerShell. */
export const flagText = (flag: Field): string => (flag.text() ?? "").trim().replace(/^("")+$/, "");

export const flagItems = (flag: Field): string[] =>
  flagText(flag)
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);

/** The flags of a `kubernetesConfig`. An empty one counts, since it overrides what it would inherit. */
export function flagsIn(config: Field, program = "kubeletConfig"): Field[] {
  const flags = new Map<string, Field>();
  for (const flag of config.at(program).entries()) {
    if (flags.has(flagName(flag))) flag.refuse("This flag is repeated in another spelling. Keep one of them.");
    else if (flag.exists) flags.set(flagName(flag), flag);
  }
  return [...flags.values()];
}

export const flagIn = (config: Field, name: string): Field | undefined =>
  flagsIn(config).find((flag) => flagName(flag) === name);

/** The masters' or a pool's own flag, or else the cluster's. */
export const flagInForce = (profile: Field, { kubernetes }: Apimodel, name: string): Field | undefined =>
  flagIn(profile.at("kubernetesConfig"), name) ?? flagIn(kubernetes, name);

export const holdsVariable = (text: string): boolean => text.includes("$");
export const VARIABLE = "It holds a variable of the old nodes' scripts.";

/** Files that aks-engine itself put on nodes. The new cluster has its own in their place. */
const generatedFile =
  /^\/etc\/kubernetes\/(certs\/(ca|apiserver|client|etcdclient|kubeletserver|proxy)\.(crt|key)|azure\.json|manifests)$|^\/var\/lib\/kubelet\/kubeconfig$/;

/** The rank of the note on a flag that is left out for its value. */
export const rankOfDropped = (flag: Field): Rank => (generatedFile.test(flagText(flag)) ? "harmless" : "change");
