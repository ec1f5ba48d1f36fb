import { same } from "./arm";

/** How Azure lists a size's capabilities and an image's features. */
export type Features = readonly { readonly name: string; readonly value?: string }[];

export const featureOf = (features: Features | undefined, name: string): string | undefined =>
  features?.find((feature) => same(feature.name, name))?.value;

/** Splits a value such as "V1,V2" or "SCSI, NVMe" into upper-case items. */
export const choicesOf = (features: Features | undefined, name: string): string[] | undefined =>
  featureOf(features, name)?.toUpperCase().match(/\w+/g) ?? undefined;
