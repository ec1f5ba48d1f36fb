// What the name of a VM size tells of it.

/** The lower-case letters after a size's core count, which name its features: "ds" for Standard_D4ds_v5. */
export const sizeFeatures = (vmSize: string): string =>
  /^Standard_[a-z]+[\d-]+([a-z]*)/i.exec(vmSize)?.[1]?.toLowerCase() ?? "";

export const supportsPremiumDisks = (vmSize: string): boolean =>
  sizeFeatures(vmSize).includes("s") || /^Standard_[DG]S/i.test(vmSize);
