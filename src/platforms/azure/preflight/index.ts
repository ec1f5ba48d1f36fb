// Asks Azure whether it would build the machines of an update, before the update deletes any.
import { type Path, Report } from "../../../support/problems";
import { groupBy } from "../../../support/group-by";
import { messageOf } from "../../../support/text";
import { interfaceName } from "../plan/machine";
import { checkHostEncryption } from "./host-encryption";
import { checkImage } from "./images";
import { creationsOf, listMachines } from "./machines";
import { checkPoolSubnet, type Ranges } from "./pool-subnet";
import { checkQuotas } from "./quota";
import { checkReference, unreserved } from "./references";
import { checkSize, readCatalogue, skuNamed } from "./sizes";
import { checkSubnet, type SubnetUse } from "./subnet";
import type { Existing, Place, Wanted } from "./types";

export interface Update {
  readonly machines: readonly Wanted[];
  /** The resource group's name. Undefined if the update makes the group. */
  readonly group?: string;
  readonly subnet?: SubnetUse;
  readonly ranges?: Ranges;
  /** The VMs that must be rebuilt because their nodes have left the cluster. Known only after the Ledger has run. */
  readonly rebuilds?: Readonly<Record<string, string>>;
}

export const SWITCH = ["azure", "preflight"];

export const unasked = (about: string, error: unknown): string =>
  `Azure could not be asked about ${about}: ${messageOf(error).replace(/\.?\s*$/, ".")} The update goes on unchecked.`;

/** A question that gets no answer is a warning, and the others are still asked. */
export async function preflight(place: Place, { machines, group, subnet, ranges, rebuilds }: Update): Promise<Report> {
  const report = new Report();
  const attempt = <T>(about: string, asked: Promise<T>, path: Path = SWITCH) =>
    asked.catch((error: unknown) => {
      report.warn(path, unasked(about, error));
      return undefined;
    });
  const existing =
    group === undefined
      ? new Map<string, Existing>()
      : await attempt("the machines that it has", listMachines(place, group));
  const creations = existing ? creationsOf(machines, existing, rebuilds) : [];
  if (creations.length === 0) return report;

  const catalogue = await attempt("sizes and quotas", readCatalogue(place));
  // The machines of a pool differ only in their zone.
  const kinds = new Map(creations.map((machine) => [JSON.stringify([machine.path, machine.zone]), machine]));
  const bySubnet = groupBy(creations, ({ subnetName }) => subnetName ?? "");
  // A machine that is replaced may need another interface, while its old one still has an address.
  const interfacesIn = (name: string) => bySubnet.get(name)?.map((it) => interfaceName(it.name, it)) ?? [];
  const encrypted = [...kinds.values()].filter(({ encryptionAtHost }) => encryptionAtHost);
  const atPeak = [...machines, ...creations.filter(({ isSuccessor }) => isSuccessor)];
  for (const machine of kinds.values()) if (catalogue) checkSize(machine, catalogue, report);
  await Promise.all([
    ...[...kinds.values()].map((machine) => {
      const checked = checkImage(place, machine, skuNamed(catalogue?.sizes, machine.vmSize), report);
      return attempt("this image", checked, [...machine.path, "image"]);
    }),
    catalogue &&
      attempt(
        "quotas",
        unreserved(place, creations, atPeak).then((some) => checkQuotas(place, some, catalogue, report)),
      ),
    encrypted.length > 0 && attempt("the feature EncryptionAtHost", checkHostEncryption(place, encrypted, report)),
    ...[...kinds.values()].flatMap((machine) =>
      (machine.references ?? []).map((reference) => {
        const checked = checkReference(place, { machine, reference, machines: atPeak }, report);
        return attempt("this resource", checked, [...machine.path, ...reference.field]);
      }),
    ),
    ...[...bySubnet].map(([name, [first]]) => {
      if (subnet === undefined || first === undefined) return undefined;
      const demand = { group, interfaces: interfacesIn(name) };
      if (name === "") return attempt("this subnet", checkSubnet(place, subnet, demand, report), ["azure", "subnetId"]);
      const path = [...first.path, "subnetName"];
      return attempt(
        "this subnet",
        checkPoolSubnet(place, { name, path, beside: subnet, demand, ranges }, report),
        path,
      );
    }),
  ]);
  return report;
}
