import assert from "node:assert/strict";
import { kubeletDrift } from "../../src/diagnosis/kubelet-drift";

const drifted = (planned, live) => kubeletDrift(planned, live).map(({ setting }) => setting);

describe("kubelet drift", () => {
  const alike = {
    "a duration in Go's spelling": [{ syncFrequency: "60s" }, { syncFrequency: "1m0s" }],
    "a duration in nanoseconds": [{ logging: { flushFrequency: 5e9 } }, { logging: { flushFrequency: "5s" } }],
    "a quantity in a list": [
      { reservedMemory: [{ numaNode: 0, limits: { memory: "1024Mi" } }] },
      { reservedMemory: [{ numaNode: 0, limits: { memory: "1Gi" } }] },
    ],
    "zero values that are left out": [
      { protectKernelDefaults: false, readOnlyPort: 0, enforceNodeAllocatable: [] },
      {},
    ],
    "a zero that stands for the default": [
      { maxPods: 0, syncFrequency: "0s" },
      { maxPods: 110, syncFrequency: "1m0s" },
    ],
    "masked headers": [{ staticPodURLHeader: { key: ["a"] } }, { staticPodURLHeader: { key: ["<masked>"] } }],
    "CPU that the kubelet reserves itself": [
      { reservedSystemCPUs: "0-1" },
      { reservedSystemCPUs: "0-1", systemReserved: { cpu: "2" } },
    ],
  };
  for (const [title, [planned, live]] of Object.entries(alike))
    it(`accepts ${title}`, () => assert.deepEqual(drifted(planned, live), []));

  const unlike = {
    syncFrequency: [{ syncFrequency: "1m" }, { syncFrequency: "1ms" }],
    "evictionHard.memory.available": [
      { evictionHard: { "memory.available": "1Gi" } },
      { evictionHard: { "memory.available": "1G" } },
    ],
    protectKernelDefaults: [{ protectKernelDefaults: true }, {}],
    failSwapOn: [{ failSwapOn: false }, { failSwapOn: true }],
    readOnlyPort: [{ readOnlyPort: 0 }, { readOnlyPort: 10255 }],
    maxPods: [{}, { maxPods: 30 }],
    clusterDNS: [{ clusterDNS: ["10.0.0.10"] }, { clusterDNS: ["10.0.0.10", "10.0.0.11"] }],
    "featureGates.NodeSwap": [{}, { featureGates: { NodeSwap: false } }],
  };
  for (const [setting, [planned, live]] of Object.entries(unlike))
    it(`finds a changed ${setting}`, () => assert.deepEqual(drifted(planned, live), [setting]));
});
