import * as pulumi from "@pulumi/pulumi";

/** What a preview has for a value that does not exist yet. An output of it is unknown. */
export const unknownValue = (): unknown => pulumi.runtime.deserializeProperty(pulumi.runtime.unknownValue, true);

/** A machine's boot data, as a secret. A preview would neither show nor compare it, so there it is left unknown. */
export const bootSecret = <T>(make: () => pulumi.Output<T>) =>
  pulumi.secret(pulumi.runtime.isDryRun() ? unknownValue() : make()) as pulumi.Output<T>;
