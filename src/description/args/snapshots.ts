// Arguments of etcd's snapshots.
import type { Input } from "@pulumi/pulumi";

export interface EtcdSnapshotsArgs {
  /**
   * The time between snapshots. With 0, a snapshot is taken only before an upgrade.
   * @default 6
   */
  everyHours?: number;
  /**
   * How many snapshots of each kind (such as scheduled, or before an upgrade) each master and the store keep.
   * @default 12
   */
  keep?: number;
  /**
   * A bucket of yours in an S3-compatible store, to which the masters send their snapshots, encrypted.
   * @default none: without a store, snapshots stay on the masters
   */
  s3?: SnapshotBucketArgs;
  /**
   * The folder of the store that holds the snapshots, such as `clusters/prod`.
   * @default the top of the bucket or container
   */
  folder?: string;
}

export interface SnapshotBucketArgs {
  /** The name of a bucket that exists. */
  bucket: string;
  /**
   * The store's address, without the bucket, such as `https://s3.corp.example:9000`.
   * @default Amazon S3 in `region`
   */
  endpoint?: string;
  /**
   * The bucket's region.
   * @default "us-east-1"
   */
  region?: string;
  /** The id of a key that may list the bucket, and read, write and delete its objects. Only masters get it. */
  accessKeyId: Input<string>;
  /** The key itself. Secret. */
  secretAccessKey: Input<string>;
}
