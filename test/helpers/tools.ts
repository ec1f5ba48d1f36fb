import { findTool, ToolUnavailable } from "../../rig/tools";
import { skipWithout } from "./shared";

const installationTimeoutMs = 20 * 60_000;
const asked = new Map<string, Promise<string>>();

/** The path of a real program, installed on first use. Skips the test or suite where it cannot be had. */
export async function requireTool(context, name: string): Promise<string> {
  const timeout = context.timeout();
  context.timeout(installationTimeoutMs);
  if (!asked.has(name)) asked.set(name, findTool(name));
  const started = Date.now();
  try {
    return await asked.get(name)!;
  } catch (error) {
    if (error instanceof ToolUnavailable) skipWithout(context, error.message);
    throw error;
  } finally {
    // Mocha also compares the whole duration with the limit, so the installation's time is added to it.
    context.timeout(timeout && timeout + Date.now() - started);
  }
}
