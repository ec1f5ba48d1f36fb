// Checking a component's arguments, those that are plain at once and the others when they arrive.
import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import type { ClusterSpec } from "../description";
import { explainPassword } from "../description/accounts/admin";
import { dotted, InvalidInputError, type Path, type Problem } from "../support/problems";

/** Ends the program with this text. Pulumi prints a RunError without a stack trace. */
export function programError(text: string): Error {
  return Object.defineProperties(new pulumi.RunError(text), {
    // Pulumi would put "error serializing property" before it, once for every resource that waits for the value.
    message: { get: () => text, set: () => undefined },
    // Pulumi still has Node colour the trace, and Node 20 spins on a frame of `apply` until a string overflows.
    stack: { value: text },
  });
}

const refusal = (name: string, { message }: InvalidInputError): Error =>
  programError(`The arguments of ${name} were refused.\n${message}`);

export function checkArguments<T>(name: string, check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw error instanceof InvalidInputError ? refusal(name, error) : error;
  }
}

export function checkLater(
  name: string,
  path: Path,
  input: pulumi.Input<string>,
  explain: (value: string) => string | undefined,
): pulumi.Output<string> {
  return pulumi.output(input).apply((value) => {
    const message = explain(value);
    if (message !== undefined) throw refusal(name, new InvalidInputError([{ path, message }]));
    return value;
  });
}

export function logWarnings(warnings: readonly Problem[], resource: pulumi.Resource): void {
  for (const { path, message } of warnings) void pulumi.log.warn(`${dotted(path)}: ${message}`, resource);
}

export function windowsPassword(
  name: string,
  admin: ClusterSpec["admin"],
  opts: pulumi.ResourceOptions,
): pulumi.Output<string> {
  if (admin.windowsPassword !== undefined) {
    const explain = (password: string) => explainPassword(password, admin.username);
    return pulumi.secret(checkLater(name, ["admin", "windowsPassword"], admin.windowsPassword, explain));
  }
  const rules = { length: 32, minLower: 1, minUpper: 1, minNumeric: 1, minSpecial: 1, overrideSpecial: "-_.+" };
  return pulumi.secret(new random.RandomPassword(`${name}-windows-password`, rules, opts).result);
}
