// Changes to the add-ons' resources.
import { UNKNOWN } from "../description/file/export";
import { isRecord, mapValues } from "../support/values";
import { changeOf, differences } from "./compare";
import { Sealed } from "./redact";
import type { ResourceChange } from "./types";
import { reasonOf } from "./wording";

export interface Resource {
  readonly type: string;
  /** Without the cluster's prefix. */
  readonly name: string;
  readonly inputs: unknown;
}

export const kindOf = (type: string): string =>
  type.startsWith("pulumi:providers:") ? "Provider" : type.slice(type.lastIndexOf(":") + 1);

export const byNameAndKind = (a: ResourceChange, b: ResourceChange): number =>
  `${a.name} ${a.kind}` < `${b.name} ${b.kind}` ? -1 : 1;

/** A Secret's contents are secret, whether or not Pulumi was told so. */
function guarded({ type, inputs }: Resource): unknown {
  if (kindOf(type) !== "Secret" || !isRecord(inputs)) return inputs;
  return mapValues(inputs, (value, key) =>
    /^(data|stringData)$/.test(key) && !(value instanceof Sealed) && value !== UNKNOWN
      ? new Sealed(JSON.stringify(value))
      : value,
  );
}

export const reasonsBetween = (before: Resource, after: Resource): string[] =>
  differences(guarded(before), guarded(after)).map((difference) => reasonOf(changeOf(difference)));

/** Only its provider knows whether an object is replaced, so any change to one counts as an update. */
export function compareResources(before: readonly Resource[], after: readonly Resource[]): ResourceChange[] {
  const keyed = (resources: readonly Resource[]) => new Map(resources.map((it) => [`${it.type}::${it.name}`, it]));
  const [olds, news] = [keyed(before), keyed(after)];
  const changes = [...new Map([...olds, ...news])].flatMap(([key, { type, name }]): ResourceChange[] => {
    const [old, now, kind] = [olds.get(key), news.get(key), kindOf(type)];
    if (!old || !now) return [{ name, kind, action: old ? "remove" : "add", reasons: [] }];
    const reasons = reasonsBetween(old, now);
    return reasons.length > 0 ? [{ name, kind, action: "update", reasons }] : [];
  });
  return changes.sort(byNameAndKind);
}
