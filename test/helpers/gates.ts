// The table of feature gates, and what a real program says of its own, in forms that can be compared.
import { tables } from "../../src/kubelet/tables";
import { lacksGate } from "../../src/description/control-plane/gates";

/** A program's help lists only its alpha and beta gates. A line may go on to the default that a flag would bring. */
export const gatesIn = (help) =>
  [...help.matchAll(/(\w+)=true\|false \((ALPHA|BETA) - default=(\w+)\).*/g)]
    .map(([, name, stage, on]) => `${name} ${stage.toLowerCase()} ${on}`)
    .sort();

/** From a program's objection to `flagThatFlipsAll`. A gate that it does not know shows here too. */
export const lockedIn = (output) =>
  [...new Set(output.match(/(?<=cannot set feature gate )\w+|unrecognized feature gate: \w+/g))].sort();

export function tabledGates(version, program = "kubelet") {
  const table = tables["feature gate"];
  const names = table.names(version).filter((name) => !lacksGate(program, name));
  const gates = names.map((name) => ({ name, ...table.get(name, version) }));
  return {
    listed: gates
      .filter(({ stage }) => stage === "alpha" || stage === "beta")
      .map((gate) => `${gate.name} ${gate.stage} ${gate.default}`)
      .sort(),
    locked: gates.flatMap(({ name, locked }) => (locked ? name : [])).sort(),
    flagThatFlipsAll: `--feature-gates=${gates.map((gate) => `${gate.name}=${!gate.default}`).join()}`,
  };
}
