// Starts and stops VMs through Azure Resource Manager.
import type { Timing } from "../../../kube/clock";
import type { Settings } from "../../../standby/layout";
import type { Power } from "../../../standby/power";
import { proxyFor, send } from "../../../support/http";
import { endpoints } from "../preflight/https";
import { Session } from "./session";
import type { AzureSettings } from "./settings";
import { Tokens } from "./token";
import { type Action, Vm, type VmState } from "./vm";

/** A VM that is starting passes through "stopped", so a state counts only once no operation is under way. */
const restsAs = (state: VmState, ...powers: string[]) => !state.isChanging && powers.includes(state.power ?? "");

const isOff = (state: VmState | undefined) => state === undefined || restsAs(state, "stopped", "deallocated");

/**
 * Ignores a failure if the VM has reached the wanted state: Azure reports a start as failed when only one of the VM's
 * extensions failed.
 */
async function bring(vm: Vm, action: Action, before: VmState, isThere: (state?: VmState) => boolean): Promise<void> {
  try {
    await vm.run(action, before);
  } catch (error) {
    if (!(await vm.read().then(isThere, () => false))) throw error;
  }
}

async function start(vm: Vm): Promise<void> {
  const state = await vm.read();
  if (state === undefined) throw new Error("Azure has no such VM. Run `pulumi up --refresh` to build it again.");
  if (!restsAs(state, "running")) await bring(vm, "start", state, (after) => after?.power === "running");
}

/** A VM that is only stopped is still billed, so it is deallocated too. One with an ephemeral disk cannot be. */
async function stop(vm: Vm): Promise<void> {
  const isDone = (state?: VmState) => (state?.isEphemeral === false ? restsAs(state, "deallocated") : isOff(state));
  const state = await vm.read();
  if (state && !isDone(state)) await bring(vm, state.isEphemeral ? "powerOff" : "deallocate", state, isDone);
}

async function restart(vm: Vm): Promise<void> {
  const state = await vm.read();
  // Azure refuses to restart a VM that is deallocated.
  await (state === undefined || isOff(state) ? start(vm) : vm.run("restart", state));
}

export function azurePower(settings: Settings<AzureSettings>, { clock }: Timing, transport = send): Power {
  const { platform, proxy, trustedCertificates } = settings;
  const url = new URL(endpoints[platform.cloud]);
  const route = { proxy: proxyFor(url, proxy), trustedCertificates };
  const connection = { origin: url.origin, route, tokens: new Tokens(platform, clock, transport), clock, transport };
  const withVm =
    <T>(act: (vm: Vm) => Promise<T>) =>
    async (id: string) =>
      act(new Vm(id, new Session(connection)));
  return {
    isOn: withVm(async (vm) => !isOff(await vm.read())),
    start: withVm(start),
    stop: withVm(stop),
    restart: withVm(restart),
  };
}
