// What `npm run test:cloud` needs to know of each platform.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { parse, stringify } from "yaml";
import { checkCluster } from "../src/platforms";
import { vsphere } from "./cloud-vsphere";
import { checkout } from "./engine/stack";
import type { Props } from "./providers/provider";
import { onPath } from "./tool-cache";

/** A checked cluster file, with a Windows node and a default StorageClass. */
export interface TestCluster {
  text: string;
  /** The value of each `{ secret: KEY }`. */
  secrets: Record<string, string>;
  /** The release that the pod runs on. */
  windowsVersion: string;
}

export interface Platform {
  /** What the user has yet to provide. Only the environment is read: nothing is asked of any server. */
  lacks(env: NodeJS.ProcessEnv): string[];
  /** Throws if the test could not run on it. */
  cluster(name: string, env: NodeJS.ProcessEnv): TestCluster;
  /** Added to the user's environment for Pulumi. */
  environment: Record<string, string>;
  /** Whether the Windows Nodes are compared with the outputs. */
  checksIdentity?: boolean;
}

/** An Ed25519 key in OpenSSH's format, of which nobody has the private half. */
export function unusableSshKey(): string {
  const fields = [Buffer.from("ssh-ed25519"), randomBytes(32)];
  const wire = Buffer.concat(fields.flatMap((field) => [Buffer.from([0, 0, 0, field.length]), field]));
  return `ssh-ed25519 ${wire.toString("base64")}`;
}

const azure: Platform = {
  lacks(env) {
    const principal = env.ARM_CLIENT_SECRET || env.ARM_CLIENT_CERTIFICATE_PATH || env.ARM_USE_OIDC === "true";
    const needs = {
      "credentials: `az login`, or ARM_TENANT_ID, ARM_CLIENT_ID and ARM_CLIENT_SECRET": principal
        ? env.ARM_TENANT_ID && env.ARM_CLIENT_ID
        : onPath("az"),
      "ARM_SUBSCRIPTION_ID, the subscription that pays": env.ARM_SUBSCRIPTION_ID,
      "CLOUD_TEST_API_CIDR, a range that holds this machine's public address": env.CLOUD_TEST_API_CIDR,
    };
    return Object.entries(needs).flatMap(([need, met]) => (met ? [] : need));
  },

  /** The example with one machine of each kind, which makes 8 cores. */
  cluster(name, env) {
    const example = parse(fs.readFileSync(path.join(checkout, "examples/azure.yaml"), "utf8"));
    for (const group of [example.controlPlane, ...Object.values<Props>(example.pools)]) group.count = 1;
    example.admin.sshPublicKeys = [unusableSshKey()];
    example.azure.location = env.CLOUD_TEST_LOCATION || example.azure.location;
    example.azure.apiAllowedCidrs = [env.CLOUD_TEST_API_CIDR];
    example.name = name;
    checkCluster(example);
    return { text: stringify(example), secrets: {}, windowsVersion: "2022" };
  },

  // Both would ask a metadata address for an identity that the user never named.
  environment: { ARM_USE_MSI: "false", ARM_USE_DEFAULT_AZURE_CREDENTIAL: "false" },
};

/** By the value of CLOUD_TEST. */
export const platforms = new Map<string, Platform>(Object.entries({ azure, vsphere }));
