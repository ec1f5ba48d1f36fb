import type { AzureCloud } from "../description/args";

/** What the standby service needs to know of Azure. It holds no credential. */
export interface AzureSettings {
  readonly cloud: AzureCloud;
  /** The client id of the service's managed identity. It must be named, because a master has several. */
  readonly clientId: string;
}
