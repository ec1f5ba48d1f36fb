import type * as pulumi from "@pulumi/pulumi";

/** Such as `azure-native:compute/v20230301:VirtualMachine`. This package has never made a resource of such a type. */
const isVersionedType = (alias: pulumi.Input<pulumi.URN | pulumi.Alias>) =>
  typeof alias === "object" && "type" in alias && typeof alias.type === "string" && /\/v\d{8}/.test(alias.type);

/** Azure's SDK gives a resource an alias for every API version, and Pulumi makes a chain of outputs of each. */
export const withoutVersionAliases: pulumi.ResourceTransformation = ({ props, opts }) => ({
  props,
  opts: { ...opts, aliases: opts.aliases?.filter((alias) => !isVersionedType(alias)) },
});
