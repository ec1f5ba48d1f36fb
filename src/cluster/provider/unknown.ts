import type { LedgerInputs, Pending } from "../../lifecycle/ledger-record";

/** What a provider receives during a preview, in place of a value that does not exist yet. */
const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export const isKnown = (value: unknown): boolean => !JSON.stringify(value ?? null).includes(UNKNOWN);

const keysWhere = <T>(record: Readonly<Record<string, T>>, test: (value: T) => boolean) =>
  new Set(Object.entries(record).flatMap(([key, value]) => (test(value) ? [key] : [])));

export const pendingIn = ({ access, fixed, nodes }: LedgerInputs): Pending => ({
  access: !isKnown(access),
  fixed: keysWhere(fixed, (value) => !isKnown(value)),
  generations: keysWhere(nodes, ({ generation }) => !isKnown(generation)),
});
