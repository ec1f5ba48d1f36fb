import fs from "node:fs";
import path from "node:path";
import { PROVIDER_VERSION } from "../../src/platforms/vsphere/resources/sdk";
import { virtualAddressHost } from "../cluster/virtual-address";
import { serveProvider } from "../engine/provider-server";
import type { Stack } from "../engine/stack";
import { vsphereProvider } from "../providers/vsphere";
import type { VCenter } from "./vcenter";

/** Gives a stack the stand-in provider. Unlike the other plugins, it has no installed SDK to take its version from. */
export async function installVSphere(stack: Stack, vcenter: VCenter): Promise<void> {
  const server = await serveProvider(vsphereProvider(vcenter), PROVIDER_VERSION);
  const folder = path.join(stack.folder, "home/plugins", `resource-vsphere-v${PROVIDER_VERSION}`);
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(
    path.join(folder, "pulumi-resource-vsphere"),
    `#!/bin/sh\necho ${server.port}\nexec cat >/dev/null\n`,
    { mode: 0o755 },
  );
  const { close } = stack.plugins;
  stack.plugins.standIns.push("vsphere");
  stack.plugins.close = () => {
    server.close();
    close();
  };
}

/** A description cannot give the API a loopback address, so the engine's processes are led to the simulated one. */
export function leadToSimulatedApi(stack: Stack): void {
  const environment = stack.environment();
  const preload = `--require ${JSON.stringify(path.join(__dirname, "virtual-address.cjs"))}`;
  stack.environment = () => ({
    ...environment,
    NODE_OPTIONS: `${environment.NODE_OPTIONS} ${preload}`,
    RIG_VIRTUAL_ADDRESS_HOST: virtualAddressHost,
  });
}
