// Whether the encryption set, the identities and the capacity reservation that a machine names exist, and suit it.
// No message shows an id, since it may be a secret.
import { groupBy } from "../../../support/group-by";
import type { Report } from "../../../support/problems";
import { isRegion, orNothing, same } from "./arm";
import type { Creation, Place, Reference, Wanted } from "./types";

interface Use {
  readonly machine: Wanted;
  readonly reference: Reference;
  /** Every machine in the description, including those that this update does not build. */
  readonly machines: readonly Wanted[];
}

interface Resource {
  readonly location?: string;
  readonly properties?: { readonly encryptionType?: string };
}

interface Reservation {
  readonly sku?: { readonly name?: string; readonly capacity?: number };
  readonly zones?: readonly string[];
}

const RESERVATION = "capacityReservationGroupId";
const RESERVATION_VERSION = "2024-07-01";

const kinds: Readonly<Record<string, { title: string; version: string; isRegional: boolean }>> = {
  diskEncryptionSetId: { title: "disk encryption set", version: "2024-03-02", isRegional: true },
  [RESERVATION]: { title: "capacity reservation group", version: RESERVATION_VERSION, isRegional: true },
  identityIds: { title: "managed identity", version: "2023-01-31", isRegional: false },
};

const reservationOf = ({ references }: Wanted) => references?.find(({ field }) => field[0] === RESERVATION)?.id;

const shareReservation = (one: Wanted, other: Wanted) =>
  same(reservationOf(other), reservationOf(one) ?? "") && same(one.vmSize, other.vmSize) && one.zone === other.zone;

async function reservedFor({ arm }: Place, id: string, { vmSize, zone }: Wanted): Promise<Reservation["sku"]> {
  const query = { "api-version": RESERVATION_VERSION };
  const all = await arm.list<Reservation>({ path: `${id}/capacityReservations`, query });
  return all.find(({ sku, zones }) => same(sku?.name, vmSize) && zones?.[0] === zone)?.sku;
}

/**
 * The new machines that need quota. Those within a capacity reservation do not, because the reservation already counts
 * against it. `atPeak` is every machine that exists at the update's peak.
 */
export async function unreserved(
  place: Place,
  creations: readonly Creation[],
  atPeak: readonly Wanted[],
): Promise<Creation[]> {
  const reserving = creations.filter((machine) => reservationOf(machine) !== undefined && !machine.replaces);
  const groups = groupBy(reserving, (it) => JSON.stringify([reservationOf(it), it.vmSize, it.zone]).toLowerCase());
  const beyond = [...groups.values()].map(async (some) => {
    const [first] = some;
    // `checkReference` reports a reservation that is missing.
    const reserved = first && (await orNothing(reservedFor(place, reservationOf(first) ?? "", first)));
    const sharing = atPeak.filter((other) => first && shareReservation(first, other));
    return some.slice(0, Math.max(sharing.length - (reserved?.capacity ?? Infinity), 0));
  });
  return [...creations.filter((it) => it[RESERVATION] === undefined), ...(await Promise.all(beyond)).flat()];
}

function explainSet({ subscription }: Place, id: string, { properties }: Resource): string | undefined {
  if (!id.toLowerCase().startsWith(`${subscription.toLowerCase()}/`))
    return "A disk encryption set must be in the subscription of its disks. Give one of the cluster's subscription.";
  if (!same(properties?.encryptionType, "ConfidentialVmEncryptedWithCustomerKey")) return undefined;
  return "This set is only for confidential VMs. Give one of the type EncryptionAtRestWithCustomerKey.";
}

export async function checkReference(place: Place, use: Use, report: Report): Promise<void> {
  const { machine, reference, machines } = use;
  const { field, id, mayChange } = reference;
  const kind = kinds[String(field[0])];
  if (id === undefined || kind === undefined) throw new Error("its id is not known before the update");
  const [at, query] = [[...machine.path, ...field], { "api-version": kind.version }];
  const refuse = (message: string | undefined) => {
    if (message !== undefined) report[mayChange ? "warn" : "error"](at, message);
  };
  const found = await orNothing(place.arm.get<Resource>({ path: id, query }));
  if (found === undefined) refuse(`Azure has no such ${kind.title}. Check the id.`);
  else if (kind.isRegional && !isRegion(found.location, place.location))
    refuse(`This ${kind.title} is in another region. Give one in ${place.location}.`);
  else if (field[0] === "diskEncryptionSetId") refuse(explainSet(place, id, found));
  else if (field[0] === RESERVATION) {
    const { vmSize, zone } = machine;
    const reserved = await reservedFor(place, id, machine);
    const what = `${vmSize} ${zone === undefined ? "without a zone" : `in zone ${zone}`}`;
    const needed = machines.filter((other) => shareReservation(machine, other));
    if (reserved === undefined) refuse(`The group has no reservation for ${what}. Add one, or change vmSize or zones.`);
    else if (needed.length > (reserved.capacity ?? Infinity)) {
      const cause = `The group reserves ${String(reserved.capacity)} of ${what}, and ${needed.length} nodes use it.`;
      report.warn(at, `${cause} Azure may lack capacity for the rest. Raise the reservation.`);
    }
  }
}
