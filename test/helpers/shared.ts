import fs from "node:fs";
import path from "node:path";

export const sharedData = path.resolve(__dirname, "../../../shared/data");

/** Skips a suite or test for want of something, with a notice. In CI nothing may be missing. */
export function skipWithout(context, missing) {
  if (process.env.CI) throw new Error(`CI needs ${missing}`);
  console.log(`      skipped: needs ${missing}`);
  context.skip();
}

/** For `before(needsSharedData)`: public schemas and samples are kept beside the checkout, not in it. */
export function needsSharedData() {
  if (!fs.existsSync(sharedData)) skipWithout(this, "../shared/data");
}
