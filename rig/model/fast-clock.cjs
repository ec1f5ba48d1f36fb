// Preloaded into the real engine's Node processes. The dynamic provider's waits of minutes then take seconds.
const { setTimeout } = require("node:timers/promises");

const SPEED = 20;

if (process.argv.some((word) => word.includes("dynamic-provider"))) {
  const start = Date.now();
  Object.assign(require("../../dist/kube/system-clock.js").systemClock, {
    now: () => start + (Date.now() - start) * SPEED,
    sleep: (milliseconds) => setTimeout(milliseconds / SPEED),
  });
}
