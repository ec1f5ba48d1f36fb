// The real engine and the real components, against the stand-in clouds.
import type { EngineEvent } from "@pulumi/pulumi/automation";
import { SimulatedCluster } from "../cluster/simulated-cluster";
import { createClouds, createStack } from "../deployment";
import type { Stack } from "../engine/stack";
import type { Props } from "../providers/provider";
import { CLOUD_REFUSAL, type Command, type Outcome, type StackName, type World } from "./world";

const program = `
const args = JSON.parse(require("node:fs").readFileSync("description.json", "utf8"));
const kind = (args.azure ? "Azure" : "VSphere") + (args.pool ? "NodePool" : "Cluster");
const { kubeconfig, resourceGroupName, subnetId, applicationSecurityGroupId } =
  new (require("pulumi-hybrid-k8s")[kind])(args.pool ? "pool" : "cluster", args);
module.exports = { kubeconfig, resourceGroupName, subnetId, applicationSecurityGroupId };
`;

const shortName = (urn: string) => /\w+::[^:]+$/.exec(urn)![0];

/** The errors of other providers are not ours to word. */
function errorsIn(events: EngineEvent[]): string[] {
  const errors = events.flatMap((event) => event.diagnosticEvent ?? []).filter(({ severity }) => severity === "error");
  return errors.map(({ urn = "", message }) =>
    /\$(azure-native|vsphere|kubernetes):/.test(urn) ? `${CLOUD_REFUSAL} ${message}` : message,
  );
}

export class RealWorld implements World {
  readonly cluster = new SimulatedCluster();
  refuses?: "create" | "delete";
  readonly #clouds = createClouds(this.cluster);
  readonly #stacks = new Map<StackName, Stack>();
  /** The cluster's outputs, which the pool's description needs. */
  #host?: Props;
  #kill = () => undefined as void;

  constructor(private readonly cli: string) {
    const refuse = (op: string) => {
      if (op === this.refuses) throw new Error(CLOUD_REFUSAL);
    };
    this.#clouds.cloud.fault = ({ op, kind }) => refuse(kind === "VirtualMachine" ? op : "");
    this.#clouds.vcenter.fault = ({ op }) => refuse(op === "clone" ? "create" : "delete");
  }

  get cloudCalls(): number {
    const { cloud, vcenter } = this.#clouds;
    return cloud.calls.filter(({ kind }) => !kind.includes("RunCommand")).length + vcenter.calls.length;
  }

  async #stack(name: StackName): Promise<Stack> {
    if (!this.#stacks.has(name)) {
      const project = `name: ${name}\nruntime: { name: nodejs, options: { typescript: false } }\n`;
      const options = { cli: this.cli, timeoutSeconds: 60 };
      const stack = await createStack({ "Pulumi.yaml": project, "index.js": program }, this.#clouds, options);
      const environment = stack.environment();
      const preload = `--require ${JSON.stringify(require.resolve("./fast-clock.cjs"))}`;
      stack.environment = () => ({ ...environment, NODE_OPTIONS: `${environment.NODE_OPTIONS} ${preload}` });
      this.#stacks.set(name, stack);
    }
    return this.#stacks.get(name)!;
  }

  async #stateOf(name: StackName): Promise<Props[]> {
    return (await (await this.#stack(name)).export()).deployment.resources ?? [];
  }

  async resourcesOf(stack: StackName): Promise<string[]> {
    return (await this.#stateOf(stack)).map(({ urn }) => shortName(urn));
  }

  async #withHost(pool: Props): Promise<Props> {
    const { kubeconfig, ...placed } = (this.#host ??= await (await this.#stack("cluster")).outputs());
    return {
      ...pool,
      cluster: { ...pool.cluster, kubeconfig },
      ...(pool.azure && { azure: { ...pool.azure, ...placed } }),
    };
  }

  async #flagsOf({ stack, targets = [], replace, withDependents, continueOnError }: Command): Promise<string[]> {
    const state = targets.length > 0 || replace ? await this.#stateOf(stack) : [];
    // Several targets are all the resources of one node, which may not exist yet.
    const urnOf = (name: string) =>
      targets.length > 1 ? `**::${name.split("::")[1]}` : state.find(({ urn }) => shortName(urn) === name)!.urn;
    return [
      ...targets.flatMap((name) => ["--target", urnOf(name)]),
      ...(replace ? ["--replace", urnOf(replace)] : []),
      ...(withDependents ? ["--target-dependents"] : []),
      ...(continueOnError ? ["--continue-on-error"] : []),
    ];
  }

  async run(command: Command, description: Props): Promise<Outcome> {
    const stack = await this.#stack(command.stack);
    stack.write("description.json", JSON.stringify(description.pool ? await this.#withHost(description) : description));
    const flags = await this.#flagsOf(command);
    let isKilled = false;
    this.#kill = () => ((isKilled = true), stack.kill());
    const previewed = command.preview ? await stack.preview(...flags) : undefined;
    const { code, text, events } = previewed?.code ? previewed : await stack[command.verb](...flags);
    if (/snapshot integrity|panic:/.test(text)) throw new Error(text);
    if (isKilled) return { ending: "killed", errors: [] };
    if (code === 0) return { ending: "succeeded", errors: [] };
    // Only the time limit ends a command before it has summed up, or named an error of its own.
    const hasEnded = events.some((event) => event.summaryEvent ?? event.cancelEvent);
    return { ending: hasEnded ? "failed" : "hung", errors: errorsIn(events) };
  }

  kill(): void {
    this.#kill();
  }

  async recover(name: StackName): Promise<void> {
    const stack = await this.#stack(name);
    await stack.run(["cancel", "--yes"]);
    const { code, text } = await stack.refresh("--clear-pending-creates");
    if (code !== 0) throw new Error(text);
    const states = await Promise.all([...this.#stacks.keys()].map((each) => this.#stateOf(each)));
    const known = new Set(states.flat().map(({ id }) => id));
    const { cloud, vcenter } = this.#clouds;
    for (const { id } of cloud.list().reverse()) if (!known.has(id)) await cloud.delete(id);
    for (const id of vcenter.rules.keys()) if (!known.has(id)) vcenter.removeRule(id);
    for (const id of vcenter.vms.keys()) if (!known.has(id)) await vcenter.destroy(id);
  }

  async vanish(node: string): Promise<void> {
    const { cloud, vcenter } = this.#clouds;
    await (vcenter.vms.size > 0 ? vcenter.destroy(vcenter.vm(node).machine.vmId) : cloud.delete(cloud.vm(node).id));
  }

  async close(): Promise<void> {
    await this.cluster.close();
    for (const stack of this.#stacks.values()) stack.close();
  }
}
