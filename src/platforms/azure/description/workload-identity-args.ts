import type { FreeForm } from "../../../description/args";

/** Give either `storageAccount` or `issuerUrl`. */
export interface AzureWorkloadIdentityArgs {
  /**
   * The name of a storage account to create, in which anyone may read the issuer's two documents. The name is global and
   * part of the issuer's URL, so make it random: `echo oidc$(openssl rand -hex 10)`. Delete the federated credentials
   * before the account, since a stranger who later takes its name could use them.
   * @default none
   */
  storageAccount?: string;
  /**
   * An https:// URL of your own, under which you publish the `issuerDocuments` output.
   * @default none
   */
  issuerUrl?: string;
  /**
   * Makes the masters accept this issuer's tokens without issuing any. Turning workload identity off takes two updates,
   * as does turning it on in a running cluster with several masters. Set this in the first.
   * @default false
   */
  acceptOnly?: boolean;
  /** The webhook that gives labelled pods their token and Azure's environment variables. */
  webhook?: AzureWorkloadIdentityWebhookArgs;
}

export interface AzureWorkloadIdentityWebhookArgs {
  /**
   * Set false to install your own.
   * @default true
   */
  enabled?: boolean;
  /**
   * The version of the chart `workload-identity-webhook`.
   * @default "1.6.0"
   */
  version?: string;
  /** Helm values, merged over the package's. */
  values?: FreeForm;
}
