// `npm run test:cloud` on vSphere, where only the user can describe the inventory and the addresses.
import fs from "node:fs";
import path from "node:path";
import { checkCluster, platforms } from "../src/platforms";
import { readClusterFile } from "../src/description/file";
import { vsphere as vspherePlatform } from "../src/platforms/vsphere";
import type { Platform } from "./cloud-platforms";

const variableOf = (key: string) => `CLOUD_TEST_SECRET_${key.replace(/\W/g, "_")}`;

export const vsphere: Platform = {
  lacks: (env) => (env.CLOUD_TEST_FILE ? [] : ["CLOUD_TEST_FILE, a cluster file for your vCenter"]),

  /** The file keeps its name: if it is a running cluster's, vCenter then refuses the VMs that would take its addresses. */
  cluster(_, env) {
    // npm runs its scripts in the package's folder.
    const file = path.resolve(env.INIT_CWD ?? "", env.CLOUD_TEST_FILE!);
    const { checked, withSecrets } = readClusterFile(file, platforms, (input) => checkCluster(input, vspherePlatform));
    const keys = new Set<string>();
    withSecrets((secret) => "key" in secret && keys.add(secret.key));

    const { cloudController, diskCsi } = checked.spec.addons;
    const windowsVersion = checked.plan.nodes.find((node) => node.windows)?.windows?.version;
    const lacking = [
      ...(windowsVersion ? [] : [`a Windows node in ${file}`]),
      ...(cloudController.enabled && diskCsi.enabled ? [] : ["addons.cloudController and addons.diskCsi, both on"]),
      ...[...keys].flatMap((key) => (env[variableOf(key)] ? [] : `${variableOf(key)}, for { secret: ${key} }`)),
    ];
    if (lacking.length > 0) throw new Error(["Nothing was run. The test needs:", ...lacking].join("\n  "));
    const secrets = Object.fromEntries([...keys].map((key) => [key, env[variableOf(key)]!]));
    return { text: fs.readFileSync(file, "utf8"), secrets, windowsVersion: windowsVersion! };
  },

  environment: {},
  checksIdentity: true,
};
