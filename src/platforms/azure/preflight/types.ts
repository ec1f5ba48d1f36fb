import type { Os } from "../../../support/node-paths";
import type { Path } from "../../../support/problems";
import type { AzureImage, AzureMachinePlan } from "../plan/machine";
import type { Arm } from "./arm";

/** The client, subscription and region that the preflight queries. */
export interface Place {
  readonly arm: Arm;
  /** The start of every id: /subscriptions/ID. */
  readonly subscription: string;
  readonly location: string;
}

export interface Image extends Omit<AzureImage, "id"> {
  readonly id?: string;
}

/** A resource of the user's that a machine names. */
export interface Reference {
  /** The path of the field that names it, relative to the pool. */
  readonly field: Path;
  /** Undefined while a preview does not know it. */
  readonly id?: string;
  /** It is another resource's output, so this update may still make or change it. */
  readonly mayChange: boolean;
}

/** A machine that the description asks for. */
export interface Wanted extends Omit<AzureMachinePlan, "image"> {
  readonly name: string;
  /** The path of its pool, or of `controlPlane`. */
  readonly path: Path;
  readonly os: Os;
  readonly isMaster: boolean;
  /** How many extra machines its pool may have at once under `addFirst`. */
  readonly surge?: number;
  /** Undefined while a preview does not know its id. */
  readonly image?: Image;
  /** Undefined while a preview does not know all of the machine's settings. */
  readonly generation?: string;
  /** The image is another resource's output, so this update may still make it. */
  readonly imageMayCome?: boolean;
  readonly references?: readonly Reference[];
}

/** A machine that Azure has. */
export interface Existing {
  readonly vmId?: string;
  readonly vmSize: string;
  readonly isSpot: boolean;
  readonly generation?: string;
}

/** A machine that the update would create, after deleting the one that it `replaces`. */
export interface Creation extends Wanted {
  readonly replaces?: Existing;
  /** Under `addFirst`: it is built while the old machine still exists, which is deleted at the end of the update. */
  readonly isSuccessor?: boolean;
}
