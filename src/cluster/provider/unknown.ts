import type { Pending } from "../../lifecycle/ledger-record";
import type { Outline } from "../../plan/changes";

/** What a provider receives during a preview, in place of a value that does not exist yet. */
const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export const isKnown = (value: unknown): boolean => !JSON.stringify(value ?? null).includes(UNKNOWN);

/** The value as a whole, and not only a part of it. */
export const isUnknown = (value: unknown): boolean => value === UNKNOWN;

const keysWhere = <T>(record: Readonly<Record<string, T>>, test: (value: T) => boolean) =>
  new Set(Object.entries(record).flatMap(([key, value]) => (test(value) ? [key] : [])));

export const pendingIn = ({ access, fixed, nodes }: Outline & { access?: unknown }): Pending => ({
  access: !isKnown(access),
  fixed: keysWhere(fixed, (value) => !isKnown(value)),
  generations: keysWhere(nodes, ({ generation }) => !isKnown(generation)),
});
