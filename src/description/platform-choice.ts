// Which platform a description is for, and what in it belongs to another one.
import type { Platform } from "../platform";
import type { Path, Problem } from "../support/problems";
import { either } from "../support/text";
import { isRecord, mapValues, type Values } from "../support/values";

export interface Choice {
  readonly platform: Platform;
  /** The description without what belongs to other platforms. */
  readonly description: unknown;
  readonly problems: readonly Problem[];
}

const isGiven = (value: unknown) => value !== undefined && value !== null;

const without = (record: Values, keys: readonly string[]) =>
  Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)));

/** Takes the other platforms' machine fields out of the control plane and the pools, and says what to use instead. */
function separateMachines({ controlPlane, pools }: Values, platform: Platform, others: readonly Platform[]) {
  const { machineFields, insteadOf } = platform.description;
  const foreign = others.flatMap(({ title, description }) =>
    description.machineFields.filter((key) => !machineFields.includes(key)).map((key) => ({ key, title })),
  );
  const problems: Problem[] = [];
  const ownFields = (group: unknown, path: Path) => {
    if (!isRecord(group)) return group;
    for (const { key, title } of foreign.filter((field) => isGiven(group[field.key]))) {
      const message = `This field is for ${title}, and the cluster is on ${platform.title}. ${insteadOf?.[key] ?? "Remove it."}`;
      problems.push({ path: [...path, key], message });
    }
    const keys = foreign.map(({ key }) => key);
    return without(group, keys);
  };
  const groups = {
    controlPlane: ownFields(controlPlane, ["controlPlane"]),
    pools: isRecord(pools) ? mapValues(pools, (pool, name) => ownFields(pool, ["pools", name])) : pools,
  };
  return { groups, problems };
}

function explainBlock(other: Platform, platform: Platform, named: readonly Platform[]): string {
  if (!named.includes(platform)) return `This component builds on ${platform.title}. Use ${other.component}.`;
  const both = named.filter((one) => one === platform || one === other).map(({ name }) => name);
  return `A cluster is on one platform, and this has both ${both.join(" and ")}. Remove one of them.`;
}

/** `expected` is the platform of the component that was given the description. */
export function choosePlatform(platforms: readonly Platform[], input: unknown, expected?: Platform): Choice {
  const named = platforms.filter(({ name }) => isRecord(input) && isGiven(input[name]));
  const platform = expected ?? named[0] ?? platforms[0];
  if (platform === undefined) throw new Error("A description cannot be checked without a platform.");
  if (!isRecord(input)) return { platform, description: input, problems: [] };

  const others = platforms.filter((other) => other !== platform);
  const machines = separateMachines(input, platform, others);
  const otherBlocks = others.map(({ name }) => name);
  const description = { ...without(input, otherBlocks), ...machines.groups };
  if (named.length === 0 && expected === undefined) {
    const blocks = platforms.map(({ name }) => `${/^[aeiou]/.test(name) ? "an" : "a"} ${name} block`);
    const problems = [{ path: [platform.name], message: `A platform is required. Add ${either(blocks)}.` }];
    return { platform, description: { ...description, [platform.name]: platform.description.placeholder }, problems };
  }
  // Advice on machine fields could mislead while the blocks leave the platform unclear, so it is given only here.
  if (named.length === 1 && named[0] === platform) return { platform, description, problems: machines.problems };
  const problems = named
    .filter((other) => other !== platform)
    .map((other) => ({ path: [other.name], message: explainBlock(other, platform, named) }));
  return { platform, description, problems };
}
