import type { AddressRequest, BalancingRule, Command, Machine, Machines } from "../../rig/azure/machines";
import { SimulatedCluster } from "../../rig/cluster/simulated-cluster";
import { createDeployment } from "../../rig/deployment";
import { skipWithout } from "../helpers/shared";
import { requireTool } from "../helpers/tools";
import { succeeded } from "./support";

/** Gives each machine to the simulated cluster that its name starts with. */
export class Fleet implements Machines {
  readonly #clusters = new Map<string, SimulatedCluster>();
  readonly #addresses = new SimulatedCluster();
  #rules: BalancingRule[] = [];

  cluster(name: string): SimulatedCluster {
    if (!this.#clusters.has(name)) {
      this.#clusters.set(name, new SimulatedCluster());
      void this.cluster(name).balance(this.#rules);
    }
    return this.#clusters.get(name)!;
  }

  #of = ({ name }: Machine) => this.cluster(name.split("-")[0]!);
  allocateAddress = (request: AddressRequest) => this.#addresses.allocateAddress(request);
  create = (machine: Machine) => this.#of(machine).create(machine);
  run = (machine: Machine, command: Command) => this.#of(machine).run(machine, command);
  delete = (machine: Machine) => this.#of(machine).delete(machine);

  async balance(rules: BalancingRule[]): Promise<void> {
    this.#rules = rules;
    for (const cluster of this.#clusters.values()) await cluster.balance(rules);
  }

  async close(): Promise<void> {
    for (const cluster of this.#clusters.values()) await cluster.close();
  }
}

/** Gives the enclosing suite a stack of these files, in place of the root project. */
export function useProgram(files: Record<string, string>, machines: Machines & { close(): Promise<void> }) {
  const program = { stack: undefined, cloud: undefined, vcenter: undefined };
  before(async function () {
    if (process.platform === "win32") skipWithout(this, "Linux or macOS");
    const cli = await requireTool(this, "pulumi");
    Object.assign(program, await createDeployment("", machines, { cli, timeoutSeconds: 240 }));
    const { stack } = program;
    // A stack belongs to its project, so the project that the rig made has to go first.
    succeeded(await stack.run(["stack", "rm", "--yes"]));
    stack.write("Pulumi.yaml", files["Pulumi.yaml"]!);
    succeeded(await stack.run(["stack", "init", "dev"]));
    for (const [name, text] of Object.entries(files)) stack.write(name, text);
  });
  after(async () => {
    await machines.close();
    program.stack?.close();
  });
  return program;
}
