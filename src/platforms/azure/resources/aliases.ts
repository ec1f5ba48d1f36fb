import type * as pulumi from "@pulumi/pulumi";

/** Such as `azure-native:compute/v20230301:VirtualMachine`. This package has never made a resource of such a type. */
const isVersionedType = (alias: pulumi.Input<pulumi.URN | pulumi.Alias>) =>
  typeof alias === "object" && "type" in alias && typeof alias.type === "string" && /\/v\d{8}/.test(alias.type);

const withOwnAliases = (opts: pulumi.ResourceOptions) => ({
  ...opts,
  aliases: opts.aliases?.filter((alias) => !isVersionedType(alias)),
});

/** Azure's SDK gives a resource an alias for every API version, and Pulumi makes a chain of outputs of each. */
export const withoutVersionAliases: pulumi.ResourceTransformation = ({ props, opts }) => ({
  props,
  opts: withOwnAliases(opts),
});

/**
 * For the resources that every node has. The SDK also gives each an output for every property that it could have. This
 * leaves the inputs that are set and these outputs. Any other property of the resource is undefined.
 */
export const leanWith =
  (...outputs: readonly string[]): pulumi.ResourceTransformation =>
  ({ props, opts }) => ({
    props: Object.fromEntries(
      Object.entries(props).filter(([key, value]) => value !== undefined || outputs.includes(key)),
    ),
    opts: withOwnAliases(opts),
  });
