// The standby service's program for vSphere, and how it reaches vCenter.
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import type { AddonContext } from "../../../addons/context";
import { createStandby } from "../../../addons/standby";
import { checkLater } from "../../../cluster/inputs";
import { explainCredential } from "../../../description/shape/fields";
import type { VSphereClusterSpec } from "../description/schema";
import { standbyAccountOf } from "../description/standby";
import type { VCenterSettings } from "../standby/settings";

function settingsOf(name: string, spec: VSphereClusterSpec): pulumi.Output<VCenterSettings> {
  const { server, port, insecure, caCertificate, thumbprint } = spec.vsphere;
  const account = standbyAccountOf(spec);
  const checked = (key: "username" | "password") =>
    checkLater(name, [...account.path, key], account[key], explainCredential);
  const trust = { insecure, caCertificate, thumbprint };
  return pulumi.secret({ server, port, ...trust, username: checked("username"), password: checked("password") });
}

export function createVSphereStandby(
  name: string,
  context: AddonContext & { spec: VSphereClusterSpec },
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  // The bundle exists only in dist/. This path reaches it from src/ too.
  const program = join(__dirname, "../../../../dist/platforms/vsphere/standby/program.bundle.js");
  return createStandby(name, context, { program, settings: settingsOf(name, context.spec) }, opts);
}
