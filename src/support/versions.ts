import { coerce, SemVer } from "semver";

/** The release that a version or a tag names, without a "v" or a vendor's suffix. Text that names none is 0.0.0. */
const releaseOf = (version: string): SemVer => coerce(version) ?? new SemVer("0.0.0");

/** Negative when the first is the earlier release, positive when it is the later. */
export const compareVersions = (a: string, b: string): number => releaseOf(a).compare(releaseOf(b));

/** 34 of 1.34.3. */
export const minorNumberOf = (version: string): number => releaseOf(version).minor;

/** 1.34 of 1.34.3. */
export const minorOf = (version: string): string => `${releaseOf(version).major}.${minorNumberOf(version)}`;
