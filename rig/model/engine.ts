// A model of Pulumi's engine: what it asks of providers, in which order, and what it stores. It follows
// step_generator.go and deployment_executor.go of Pulumi 3.248. `npm run test:replay` holds it to the real one.
import { type Props, unknownValue } from "../providers/provider";
import { type Goal, type Options, type Providers, type Registered, type Resource, Snapshot } from "./snapshot";

export type Program = (register: (goal: Goal) => Promise<Registered>, isPreview: boolean) => Promise<unknown>;

/** `hung` is a run that would wait for ever: see `#execute`. */
export type Ending = "succeeded" | "failed" | "killed" | "hung";

interface Step {
  /** A step is skipped when this depends on a resource that has failed. */
  resource: Resource;
  /** Whether the program's registration ends with it. */
  isLast?: boolean;
  apply(): Promise<void>;
}

const never = new Promise<never>(() => undefined);
const copy = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;

/** One command. */
export class Deployment {
  readonly errors: string[] = [];
  readonly #stepped = new Set<string>();
  readonly #targeted = new Set<string>();
  readonly #deletes = new Set<string>();
  readonly #uncreated = new Set<string>();
  readonly #failed = new Set<string>();
  readonly #running = new Set<Promise<unknown>>();
  /** The engine works out the steps of one resource at a time. */
  #queue: Promise<unknown> = Promise.resolve();
  #isCancelled = false;
  #end!: (ending: Ending) => void;
  readonly #ended = new Promise<Ending>((resolve) => (this.#end = resolve));

  constructor(
    private readonly snapshot: Snapshot,
    private readonly providers: Providers,
    private readonly options: Options,
    private readonly isPreview = false,
  ) {}

  /** The caller must stop the providers too. */
  kill(): void {
    this.#isCancelled = true;
    this.#end("killed");
  }

  /** Without a program, this is a destroy. */
  run(program?: Program): Promise<Ending> {
    const whole = async () => {
      await program?.((goal) => this.#register(goal), this.isPreview);
      if (!this.#isCancelled) await this.#deleteTheRest();
      await this.#finish(this.errors.length > 0 ? "failed" : "succeeded");
    };
    whole().catch((error: Error) => this.#cancel(error));
    return this.#ended;
  }

  async #finish(ending: Ending): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
    this.#isCancelled = true;
    this.#end(ending);
  }

  /** The steps that have begun are waited for. */
  #cancel(error?: Error): void {
    if (error) this.errors.push(error.message);
    this.#isCancelled = true;
    void this.#finish("failed");
  }

  async #register(goal: Goal): Promise<Registered> {
    const fresh: Resource = { ...goal, inputs: copy(goal.inputs), id: "", outputs: {} };
    const generating = this.#queue.then(() => (this.#isCancelled ? never : this.#stepsFor(fresh)));
    this.#queue = generating.catch((error: Error) => this.#cancel(error));
    const steps = await generating.catch(() => never);
    const hasSucceeded = await this.#execute(steps);
    return { name: goal.name, hasSucceeded, id: fresh.id, outputs: hasSucceeded ? fresh.outputs : {} };
  }

  #isTargeted({ name, dependsOn }: Resource): boolean {
    const { targets, withDependents } = this.options;
    const isIn =
      !targets || targets.includes(name) || (withDependents && dependsOn.some((it) => this.#targeted.has(it)));
    if (isIn) this.#targeted.add(name);
    return isIn === true;
  }

  async #check(fresh: Resource, olds: Props, news: Props): Promise<void> {
    const { inputs = news, failures = [] } = (await this.providers[fresh.type]!.check?.(copy(olds), copy(news))) ?? {};
    if (failures.length > 0) throw new Error(failures.map(({ reason }) => reason).join("\n"));
    fresh.inputs = copy(inputs);
  }

  async #stepsFor(fresh: Resource): Promise<Step[]> {
    const { name, type, inputs } = fresh;
    const old = this.snapshot.findOld(name);
    const provider = this.providers[type]!;
    const store = (apply = () => undefined as unknown): Step => ({
      resource: fresh,
      isLast: true,
      apply: async () => void (await apply(), this.snapshot.store(fresh, old)),
    });
    if (fresh.isRead) {
      this.#stepped.add(name);
      return [store(() => provider.read!(name, inputs))];
    }
    if (!this.#isTargeted(fresh)) {
      // A dependent that was deleted for a replacement is created again, with its old inputs.
      if (old && this.#deletes.delete(name)) {
        this.#stepped.add(name);
        return [this.#change(Object.assign(fresh, { inputs: old.inputs }), old, "create")];
      }
      if (old) Object.assign(fresh, old);
      (old ? this.#stepped : this.#uncreated).add(name);
      return [old ? store() : { resource: fresh, isLast: true, apply: async () => undefined }];
    }
    const lacking = fresh.dependsOn.find((it) => this.#uncreated.has(it));
    if (lacking)
      throw new Error(`${name} depends on ${lacking}, which was not specified in --target. Run \`pulumi up\`.`);
    const isForced = this.options.replace === name;
    const isRecreated = this.#deletes.delete(name);
    await this.#check(fresh, old && !isForced && !isRecreated ? old.inputs : {}, inputs);
    this.#stepped.add(name);
    if (!old || isRecreated) return [this.#change(fresh, old, "create")];

    const isTriggered = old.trigger !== undefined && fresh.trigger !== undefined && old.trigger !== fresh.trigger;
    if (fresh.trigger === unknownValue && !this.isPreview) throw new Error("The replacement trigger is unknown.");
    const diff = isForced || isTriggered ? {} : await provider.diff!(old.id, copy(old.outputs), copy(fresh.inputs));
    if (!(isForced || isTriggered || old.isPendingReplacement || (diff.changes && diff.replaces?.length))) {
      if (diff.changes || old.hasInitErrors) return [this.#change(fresh, old, "update")];
      return [store(() => Object.assign(fresh, { id: old.id, outputs: old.outputs }))];
    }
    if (!isForced) await this.#check(fresh, {}, inputs);
    if (!(fresh.deleteFirst ?? diff.deleteBeforeReplace)) return [this.#change(fresh, old, "create", true)];
    const dependents = (await this.#replacedWith(old)).reverse();
    for (const { name: doomed } of dependents) this.#deletes.add(doomed);
    const deletes = [...dependents, ...(old.isPendingReplacement ? [] : [old])].map((it) => this.#delete(it, true));
    return [...deletes, this.#change(fresh, old, "create")];
  }

  /** Asks each dependent whether it would be replaced, with the inputs that come from a replaced resource unknown. */
  async #replacedWith(root: Resource): Promise<Resource[]> {
    const replaced = [root];
    for (const other of this.snapshot.dependentsOf([root])) {
      if (this.#stepped.has(other.name) || this.#deletes.has(other.name)) continue;
      const isLost = (key: string) => replaced.some(({ name }) => other.sources?.[key]?.includes(name));
      const lost = Object.keys(other.inputs).filter(isLost);
      if (lost.length === 0) continue;
      const inputs = { ...copy(other.inputs), ...Object.fromEntries(lost.map((key) => [key, unknownValue])) };
      const diff = await this.providers[other.type]!.diff!(other.id, copy(other.outputs), inputs);
      if (diff.replaces?.length) replaced.push(other);
    }
    return replaced.slice(1);
  }

  #change(fresh: Resource, old: Resource | undefined, op: "create" | "update", keepsOld = false): Step {
    const provider = this.providers[fresh.type]!;
    const perform = async () => {
      const { inputs } = fresh;
      if (this.isPreview) return { id: op === "update" ? old!.id : unknownValue, outs: inputs };
      if (op === "create") return provider.create(copy(inputs));
      return { id: old!.id, ...(await provider.update!(old!.id, copy(old!.outputs), copy(inputs))) };
    };
    const keep = (state: Partial<Resource>) => {
      this.snapshot.store(Object.assign(fresh, copy(state)), keepsOld ? undefined : old);
      if (keepsOld) old!.isCondemned = true;
    };
    const apply = () =>
      perform().then(
        ({ id, outs }) => keep({ id, outputs: outs ?? {} }),
        (error: Error & { id?: string; properties?: Props }) => {
          if (error.id) keep({ id: error.id, outputs: error.properties, hasInitErrors: true });
          throw error;
        },
      );
    return { resource: fresh, isLast: true, apply };
  }

  #delete(resource: Resource, isReplacing = false): Step {
    const isCalled = () => !this.isPreview && !resource.isRead && !this.#deletes.has(resource.deletedWith ?? "");
    const apply = async () => {
      if (isCalled() && (isReplacing || !resource.isPendingReplacement))
        await this.providers[resource.type]!.delete?.(resource.id, copy(resource.outputs));
      if (isReplacing && !resource.isCondemned) resource.isPendingReplacement = true;
      else this.snapshot.drop(resource);
    };
    return { resource, apply };
  }

  /** Gives whether the last step succeeded. Each step is skipped or not by its own resource's dependencies. */
  async #execute(steps: Step[]): Promise<boolean> {
    const kept = steps.filter(({ resource }) => {
      const isSkipped = resource.dependsOn.some((it) => this.#failed.has(it));
      if (isSkipped) this.#failed.add(resource.name);
      return !isSkipped;
    });
    for (const step of kept) {
      if (this.#isCancelled) return never;
      const running = step.apply().then(
        () => undefined,
        (error: Error) => error,
      );
      this.#running.add(running);
      const error = await running;
      this.#running.delete(running);
      if (error === undefined) continue;
      this.errors.push(error.message);
      this.#failed.add(step.resource.name);
      if (!this.options.continueOnError) this.#cancel();
      // When a replacement's delete fails, the engine never answers the program.
      else if (!step.isLast && kept.at(-1)!.isLast) void this.#finish("hung");
      else return false;
      return never;
    }
    return this.#isCancelled ? never : kept.at(-1) === steps.at(-1);
  }

  async #deleteTheRest(): Promise<void> {
    const { targets, withDependents } = this.options;
    const named = this.snapshot.olds.filter(({ name }) => targets?.includes(name));
    for (const target of targets ? [...named, ...this.snapshot.dependentsOf(named)] : [])
      await this.#replacedWith(target);
    const allowed = targets ? [...named, ...this.snapshot.dependentsOf(named)] : this.snapshot.olds;
    const isWanted = ({ name }: Resource) => this.#stepped.has(name) || this.#failed.has(name);
    const doomed = allowed.filter((it) => it.isCondemned || !isWanted(it));
    const stranger = targets && !withDependents && doomed.find(({ name }) => !targets.includes(name));
    if (stranger)
      throw new Error(`${stranger.name} will be destroyed but was not specified in --target. Run \`pulumi up\`.`);
    for (const { name } of doomed) this.#deletes.add(name);
    const spared = new Set<Resource>();
    for (const level of Snapshot.levelsOf(doomed).reverse()) {
      const failed = this.snapshot.olds.filter(({ name }) => this.#failed.has(name));
      for (const needed of this.snapshot.dependenciesOf(failed)) spared.add(needed);
      const steps = level
        .filter((it) => !spared.has(it))
        .map((it) => ({ ...this.#delete(it), resource: { ...it, dependsOn: [] } }));
      await Promise.all(steps.map((step) => this.#execute([step])));
    }
  }
}
