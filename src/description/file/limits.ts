/** Bounds on a file, so that a mistaken one is refused quickly. Each is far beyond a cluster of 5,000 nodes. */
export const limits = {
  bytes: 5 * 1024 * 1024,
  depth: 64,
  /** Counted after aliases are expanded, as `bytes` is once more. */
  values: 100_000,
} as const;

export const beyondLimit = {
  bytes: "The file is larger than the limit of 5 MB. Check that it is the right file.",
  depth: `Values are nested more than ${limits.depth} deep, or an alias contains itself. Flatten them.`,
  values: "The file holds more than the limit of 100,000 values or 5 MB, with its aliases expanded. Use fewer.",
} as const;
