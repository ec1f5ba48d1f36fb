// Lets a user's program run with no engine, no credentials and no secrets. It changes the SDK of the whole process, so
// only program-child.ts may use it.
import type * as Pulumi from "@pulumi/pulumi";
import { PLACEHOLDER, type Request } from "./program-messages";

type Withhold = (what: string) => string;
type Method = (this: Pulumi.Config, key: string, ...rest: unknown[]) => unknown;

/** It keeps nothing alive, so the process ends once the program has done all that it can without an answer. */
const never = () => new Promise<never>(() => undefined);

/** No `apply` of it ever runs, as in a first preview. */
export const pendingOutput = (pulumi: typeof Pulumi): Pulumi.Output<never> => pulumi.output(never());

function withholdSecrets(pulumi: typeof Pulumi, config: Request["config"], withhold: Withhold): void {
  const methods = pulumi.Config.prototype as unknown as Record<string, Method>;
  const getters = Object.getOwnPropertyNames(methods).filter((name) =>
    /^(get|require)(Secret)?(Boolean|Number|Object)?$/.test(name),
  );
  for (const name of getters) {
    const original = methods[name];
    methods[name] = function (key, ...rest) {
      const fullKey = `${this.name}:${key}`;
      if (config[fullKey]?.includes(PLACEHOLDER)) {
        if (name.includes("Secret")) return pendingOutput(pulumi);
        withhold(`the secret config ${fullKey}`);
      }
      return original?.call(this, key, ...rest);
    };
  }
}

/** A lookup or another stack's output that a program awaits must have a value, or the program would stop there. */
function answerAwaited(pulumi: typeof Pulumi, withhold: Withhold): void {
  const invoke = (token: string, _args: unknown, { parent }: Pulumi.InvokeOptions = {}) => {
    const isOurs = String(parent && Reflect.get(parent, "__pulumiType")).startsWith("hybrid-k8s:");
    if (isOurs) return never();
    const answer = (_: object, field: string | symbol) =>
      typeof field === "symbol" || field === "then" ? undefined : withhold(`the result of ${token}`);
    return Promise.resolve(new Proxy({}, { get: answer }));
  };
  Object.assign(pulumi.runtime, { invoke });

  const valueOf = (name: string) => Promise.resolve(withhold(`another stack's output ${name}`));
  Object.assign(pulumi.StackReference.prototype, {
    getOutputValue: valueOf,
    requireOutputValue: valueOf,
    getOutputDetails: async (name: string) => ({ value: await valueOf(name) }),
  });
}

/** The mocks refuse transforms and hooks, for which the SDK would start a server that waits for the engine's calls. */
function ignoreCallbacks(load: NodeJS.Require): void {
  const { getStore } = load("@pulumi/pulumi/runtime/state") as { getStore: () => object };
  const callbacks = new Proxy({}, { get: () => never });
  Object.assign(getStore(), { supportsTransforms: true, supportsInvokeTransforms: true, callbacks });
}

/** Calls `ended` once the program's own code has run to its end, which an `await` of an output would prevent. */
export function watchForEnd(load: NodeJS.Require, ended: () => void): void {
  type Run = (program: () => Promise<unknown>) => Promise<unknown>;
  const stack = load("@pulumi/pulumi/runtime/stack") as { runInPulumiStack: Run };
  const run = stack.runInPulumiStack;
  stack.runInPulumiStack = (program) => run(() => program().finally(ended));
}

/**
 * No resource or lookup is ever answered. An answer would be made up, and could reach a description as if it were true.
 *
 * @param load Loads modules as the program does, so that its own copy of the SDK is the one that is prepared.
 */
export async function goOffline(load: NodeJS.Require, request: Request, withhold: Withhold): Promise<void> {
  const pulumi = load("@pulumi/pulumi") as typeof Pulumi;
  const { project, stack = PLACEHOLDER, organization = PLACEHOLDER, config } = request;
  await pulumi.runtime.setMocks({ newResource: never, call: never }, project, stack, true, organization);
  pulumi.runtime.setAllConfig(config);
  withholdSecrets(pulumi, config, withhold);
  answerAwaited(pulumi, withhold);
  ignoreCallbacks(load);
}
