// Publishes the issuer of the service accounts' tokens, so that Entra ID can verify them.
import { Blob } from "@pulumi/azure-native/storage/blob";
import { BlobContainer } from "@pulumi/azure-native/storage/blobContainer";
import { StorageAccount } from "@pulumi/azure-native/storage/storageAccount";
import * as pulumi from "@pulumi/pulumi";
import { DISCOVERY_PATH, KEYS_PATH } from "../../../description/control-plane/published-issuer";
import { discoveryDocument, keySet } from "../../../plan/issuer-documents";
import type { AzureClusterSpec } from "../description/schema";
import { ISSUER_CONTAINER, publishedIssuer } from "../description/workload-identity";
import type { Scope } from "./scope";

export interface IssuerStorage {
  /**
   * The prefix of resource names in Pulumi. It contains the account's name, so that a new account is created before the
   * old one is deleted.
   */
  readonly name: string;
  readonly account: StorageAccount;
  readonly container: BlobContainer;
}

export interface Issuer {
  readonly url: pulumi.Output<string>;
  /** By their paths under the URL. */
  readonly documents: pulumi.Output<Record<string, string>>;
}

export function createIssuerStorage(scope: Scope, { azure }: AzureClusterSpec): IssuerStorage | undefined {
  const accountName = azure.workloadIdentity?.storageAccount;
  if (accountName === undefined) return undefined;
  const { placed, opts } = scope;
  const name = `${scope.name}-issuer-${accountName}`;
  const account = new StorageAccount(
    name,
    {
      ...placed,
      accountName,
      kind: "StorageV2",
      sku: { name: "Standard_LRS" },
      // Entra ID reads the documents over the internet, with no credential.
      allowBlobPublicAccess: true,
      publicNetworkAccess: "Enabled",
      // Pulumi's provider uploads with the account's key.
      allowSharedKeyAccess: true,
      enableHttpsTrafficOnly: true,
      minimumTlsVersion: "TLS1_2",
    },
    opts,
  );
  const place = { resourceGroupName: placed.resourceGroupName, accountName: account.name };
  // Anyone may read a blob, but not list them.
  const args = { ...place, containerName: ISSUER_CONTAINER, publicAccess: "Blob" as const };
  return { name, account, container: new BlobContainer(name, args, opts) };
}

function upload(
  scope: Scope,
  storage: IssuerStorage,
  purpose: string,
  path: string,
  text: pulumi.Output<string>,
): Blob {
  const args = {
    resourceGroupName: scope.placed.resourceGroupName,
    accountName: storage.account.name,
    containerName: storage.container.name,
    blobName: path,
    contentType: "application/json",
    source: text.apply((known) => new pulumi.asset.StringAsset(known)),
  };
  return new Blob(`${storage.name}-${purpose}`, args, scope.opts);
}

/** @param storage Absent if the user publishes the documents. */
export function publishIssuer(
  scope: Scope,
  spec: AzureClusterSpec,
  storage: IssuerStorage | undefined,
  publicKey: pulumi.Output<string>,
): Issuer | undefined {
  const url = publishedIssuer(spec)?.url;
  if (url === undefined) return undefined;
  const [discovery, keys] = [pulumi.output(discoveryDocument(url)), publicKey.apply(keySet)];
  const blobs = storage
    ? [upload(scope, storage, "discovery", DISCOVERY_PATH, discovery), upload(scope, storage, "keys", KEYS_PATH, keys)]
    : [];
  return {
    // Depending on the blobs means that whatever uses the URL is created after them and deleted before them. So a
    // federated credential in this program never trusts an account name that someone else owns or could take. URNs are
    // used because a preview knows them.
    url: pulumi.all(blobs.map(({ urn }) => urn)).apply(() => url),
    documents: pulumi.output({ [DISCOVERY_PATH]: discovery, [KEYS_PATH]: keys }),
  };
}
