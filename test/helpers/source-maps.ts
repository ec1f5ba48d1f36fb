/**
 * For work that registers resources in this process. Pulumi formats a stack trace for each of its promises, and source
 * maps make that take most of the time. A failure's own trace is formatted when mocha reads it, so it is still mapped.
 */
export async function withoutSourceMaps<T>(work: () => Promise<T>): Promise<T> {
  process.setSourceMapsEnabled(false);
  try {
    return await work();
  } finally {
    process.setSourceMapsEnabled(true);
  }
}
