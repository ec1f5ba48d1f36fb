// Decrypts what rclone's crypt remote wrote: https://rclone.org/crypt/#file-formats
import { scryptSync } from "node:crypto";

const MAGIC = Buffer.from("RCLONE\0\0");
const HEADER_BYTES = MAGIC.length + 24;
/** 64 KiB of data after a tag of 16 bytes. */
const BLOCK_BYTES = 65_536 + 16;
/** rclone's own, for a remote without `password2`. */
const SALT = Buffer.from("a80df43a8fbd0308a7cab83e581f86b1", "hex");

/** The content is at fault, so reading it again will not help. The message continues a sentence about the file. */
export class ContentError extends Error {}

/** Pieces of exactly these sizes, and then what is left. */
async function* split(chunks: AsyncIterable<Uint8Array>, first: number, later: number): AsyncGenerator<Buffer> {
  let [held, size] = [Buffer.alloc(0), first];
  for await (const chunk of chunks) {
    held = Buffer.concat([held, chunk]);
    while (held.length >= size) {
      yield held.subarray(0, size);
      [held, size] = [held.subarray(size), later];
    }
  }
  if (held.length > 0) yield held;
}

/** Adds one to the nonce, which is little-endian. */
function increment(nonce: Buffer): void {
  const at = nonce.findIndex((byte) => byte < 0xff);
  nonce.fill(0, 0, at < 0 ? nonce.length : at);
  if (at >= 0) nonce.writeUInt8(nonce.readUInt8(at) + 1, at);
}

function explainBlock(index: number, isWhole: boolean): string {
  if (index === 0) return "is damaged, or was encrypted by another cluster";
  return isWhole ? `is damaged near byte ${index * BLOCK_BYTES}` : "is truncated, or damaged at its end";
}

/** The format has no mark at its end, so a file that lacks whole blocks passes. */
export async function* decrypt(chunks: AsyncIterable<Uint8Array>, password: string): AsyncGenerator<Uint8Array> {
  const { secretbox } = await import("@noble/ciphers/salsa");
  const key = scryptSync(password, SALT, 32, { N: 16_384, r: 8, p: 1 });
  let nonce: Buffer | undefined;
  let index = 0;
  for await (const piece of split(chunks, HEADER_BYTES, BLOCK_BYTES)) {
    if (nonce === undefined) {
      if (piece.length < HEADER_BYTES) break;
      if (!piece.subarray(0, MAGIC.length).equals(MAGIC))
        throw new ContentError("is not a file that a master encrypted");
      nonce = Buffer.from(piece.subarray(MAGIC.length));
      continue;
    }
    let plain: Uint8Array;
    try {
      plain = secretbox(key, nonce).open(piece);
    } catch {
      throw new ContentError(explainBlock(index, piece.length === BLOCK_BYTES));
    }
    yield plain;
    increment(nonce);
    index++;
  }
  if (nonce === undefined) throw new ContentError("is truncated");
}
