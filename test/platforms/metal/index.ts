// The least that a platform can be: servers in racks, which a provider boots with our files.
import path from "node:path";
import { z } from "zod";
import { setupBundle } from "../../../src/bootstrap";
import { scriptsIn } from "../../../src/bootstrap/scripts";
import { clusterFields, controlPlaneFields, poolFields, poolName } from "../../../src/description/schema";
import { account, ipv4, section, text } from "../../../src/description/shape/fields";
import { revisionOf } from "../../../src/plan/groups";
import type { Platform } from "../../../src/platform";

const machineFields = { model: text.default("small"), zones: z.array(text).default([]) };

const schema = section({
  ...clusterFields,
  metal: section({ apiAddress: ipv4, ...account }),
  controlPlane: section({ ...controlPlaneFields, ...machineFields }).prefault({}),
  pools: z.record(poolName, section({ ...poolFields, ...machineFields })).default({}),
});

export type MetalSpec = z.output<typeof schema> & { readonly platform: Platform };

export const metal: Platform<MetalSpec> = {
  name: "metal",
  title: "Metal",
  component: "MetalCluster",
  description: {
    schema,
    placeholder: { apiAddress: "0.0.0.1", username: "-", password: "-" },
    machineFields: Object.keys(machineFields),
    insteadOf: { vmSize: "Use model." },
    accounts: [["metal"]],
    spareAddresses: 2,
    check({ controlPlane, addons }, report) {
      if (addons.cloudController.enabled)
        report.error(
          ["addons", "cloudController", "enabled"],
          "Metal has no cloud controller, so nodes would wait for ever. Set this to false.",
        );
      if (controlPlane.model === "tiny") report.error(["controlPlane", "model"], "A master needs two CPUs. Use small.");
    },
  },
  plan: {
    machine(spec, { pool, index }) {
      const group = spec.pools[pool] ?? spec.controlPlane;
      return { model: group.model, revision: revisionOf(group, index) };
    },
    fixedValues: (spec) => ({ "metal.apiAddress": spec.metal.apiAddress }),
  },
  bootstrap: {
    scripts: (os) => (os === "linux" ? scriptsIn(path.join(__dirname, "linux"), os) : []),
    settingsFiles: ({ zone = "" }) => [["rack", zone]],
    masterPayload: (node, context) => ({ bytes: setupBundle(metal.bootstrap, node, context).length, limit: 100_000 }),
  },
  diagnosis: { howToRun: ({ name }, command) => `At the serial console of ${name}: ${command}` },
  addons: { underlayMtu: 9000 },
  starter: {
    file: path.join(__dirname, "starter.yaml"),
    questions: [{ option: "api-address", value: "address", text: "The API's address", path: ["metal", "apiAddress"] }],
    signIn: [],
    reminders: [],
    outputs: [],
  },
  loadResources: async () => (await import("./resources.js")).resources,
};
