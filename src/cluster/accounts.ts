// The accounts of a description, as outputs that have been checked.
import * as pulumi from "@pulumi/pulumi";
import type { Account, NodeAccounts } from "../bootstrap/types";
import type { ClusterSpec } from "../description";
import { explainCredential } from "../description/shape/fields";
import type { Path } from "../support/problems";
import { mapValues } from "../support/values";
import { checkLater } from "./inputs";

type Given = Readonly<Record<keyof Account, pulumi.Input<string>>>;

export function checkedAccount(name: string, path: Path, given: Given): pulumi.Output<Account> {
  const field = (key: keyof Account) => checkLater(name, [...path, key], given[key], explainCredential);
  return pulumi.secret({ username: field("username"), password: field("password") });
}

/** Those that every node keeps. Undefined when there are none. */
export function nodeAccounts(
  name: string,
  spec: ClusterSpec,
  pullIdentity?: pulumi.Output<object>,
): pulumi.Output<NodeAccounts> | undefined {
  const { username, password } = spec.proxy ?? {};
  const registries = mapValues(spec.registries, (given, host) => checkedAccount(name, ["registries", host], given));
  const accounts = {
    ...(username && password ? { proxy: checkedAccount(name, ["proxy"], { username, password }) } : {}),
    ...(Object.keys(registries).length > 0 ? { registries } : {}),
    ...(pullIdentity ? { pullIdentity } : {}),
  };
  return Object.keys(accounts).length > 0 ? pulumi.secret(accounts) : undefined;
}
