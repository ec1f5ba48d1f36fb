// What each kind of store offers.

export type Body = AsyncIterable<Uint8Array>;

/** Fails with a `Refusal` unless the answer is 200. */
export type Get = (url: URL, headers: Readonly<Record<string, string>>) => Promise<Body>;

/** The store's own message is left out, since it may repeat a part of the key. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    /** The store's name for the error. */
    readonly reason: string | undefined,
  ) {
    super(`it answered ${status}${reason === undefined ? "" : ` ${reason}`}`);
  }
}

export interface StoredObject {
  readonly key: string;
  readonly bytes: number;
}

export interface Objects {
  /** Names the bucket or container in a sentence. */
  readonly title: string;
  /** The reason with which it refuses an object that does not exist. Any other 404 says nothing of the object. */
  readonly absence: string;
  read(key: string): Promise<Body>;
  /** The objects whose keys start with this prefix, leaving out those in subfolders. */
  list(prefix: string): Promise<StoredObject[]>;
  /** The fix for a refusal that is not temporary. */
  advise(refusal: Refusal): string;
}
