/** 1.34 of 1.34.3. */
export const minorOf = (version: string): string => version.split(".").slice(0, 2).join(".");
