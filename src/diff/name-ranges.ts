import { sum } from "../support/sum";

/** Such as `demo-win-0..249, demo-win-251`, or `demo-win-0..5.standby` for the nodes' resources. Beyond `most` ranges, names are only counted. */
export function nameRanges(names: readonly string[], most: number): string {
  const runs: { first: string; prefix: string; suffix: string; last: number; size: number }[] = [];
  for (const name of names) {
    const [, prefix = name, digits = "", suffix = ""] = /^(.*-)(\d+)(\.[a-z]+)?$/.exec(name) ?? [];
    const [index, run] = [Number.parseInt(digits), runs.at(-1)];
    if (run?.prefix === prefix && run.suffix === suffix && run.last + 1 === index)
      Object.assign(run, { last: index, size: run.size + 1 });
    else runs.push({ first: prefix + digits, prefix, suffix, last: index, size: 1 });
  }
  const shown = runs
    .slice(0, most)
    .map(({ first, suffix, last, size }) => (size > 1 ? `${first}..${last}` : first) + suffix);
  const rest = sum(runs.slice(most).map(({ size }) => size));
  return shown.join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}
