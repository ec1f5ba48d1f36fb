import { setTimeout } from "node:timers/promises";
import type { Clock } from "./clock";

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (milliseconds) => setTimeout(milliseconds),
  // Pulumi starts a provider's process anew for each command.
  elapsedSeconds: () => process.uptime(),
  random: () => Math.random(),
};
