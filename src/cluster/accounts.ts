// The accounts of a description, as outputs that have been checked.
import * as pulumi from "@pulumi/pulumi";
import type { Account, NodeAccounts } from "../bootstrap/types";
import type { ClusterSpec } from "../description";
import { explainCredential } from "../description/shape/fields";
import { explainAccessKey } from "../description/snapshots";
import type { Path } from "../support/problems";
import { mapValues } from "../support/values";
import { checkLater } from "./inputs";

type Given = Readonly<Record<keyof Account, pulumi.Input<string>>>;

export function checkedAccount(name: string, path: Path, given: Given): pulumi.Output<Account> {
  const field = (key: keyof Account) => checkLater(name, [...path, key], given[key], explainCredential);
  return pulumi.secret({ username: field("username"), password: field("password") });
}

/** The accounts that every node keeps. Undefined when there are none. */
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

/** The masters keep the accounts of every node, and the account of the snapshot store. */
export function masterAccounts(
  name: string,
  spec: ClusterSpec,
  ofNodes: pulumi.Output<NodeAccounts> | undefined,
  storeIdentity?: pulumi.Output<string>,
): pulumi.Output<NodeAccounts> | undefined {
  const { s3 } = spec.etcdSnapshots;
  const half = (key: "accessKeyId" | "secretAccessKey") =>
    s3 && checkLater(name, ["etcdSnapshots", "s3", key], s3[key], explainAccessKey);
  const store = s3
    ? { accessKeyId: half("accessKeyId"), secretAccessKey: half("secretAccessKey") }
    : storeIdentity && { identityId: storeIdentity };
  if (store === undefined) return ofNodes;
  return pulumi.secret(pulumi.output({ ofNodes, store }).apply((known) => ({ ...known.ofNodes, store: known.store })));
}
