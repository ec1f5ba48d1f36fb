import fs from "node:fs";
import { beyondLimit, limits } from "./limits";
import { refuseFile, refuseSystemError } from "./problems";

interface SizeLimit {
  readonly bytes: number;
  readonly message: string;
}

/** Reads at most one byte beyond the limit, since a pipe does not tell its size. */
function readBytes(file: string, limit: SizeLimit): Buffer {
  const descriptor = fs.openSync(file, "r");
  try {
    if (fs.fstatSync(descriptor).size > limit.bytes) refuseFile(file, limit.message);
    const bytes = Buffer.allocUnsafe(limit.bytes + 1);
    for (let length = 0; length < bytes.length;) {
      const read = fs.readSync(descriptor, bytes, length, bytes.length - length, null);
      if (read === 0) return bytes.subarray(0, length);
      length += read;
    }
    return refuseFile(file, limit.message);
  } finally {
    fs.closeSync(descriptor);
  }
}

/**
 * A file's text, with LF line ends and no byte-order mark. Bytes of a legacy code page become U+FFFD, which is
 * harmless in a comment and refused in a value.
 */
export function readText(file: string, limit: SizeLimit = { bytes: limits.bytes, message: beyondLimit.bytes }): string {
  let bytes: Buffer;
  try {
    bytes = readBytes(file, limit);
  } catch (error) {
    refuseSystemError(file, error);
  }
  // YAML's own rule, which holds for JSON and PEM too: a file starts with an ASCII character, so in UTF-16 the place of
  // the first zero byte gives the byte order. Libraries that guess the encoding misread short files.
  const zero = bytes.subarray(0, 4).indexOf(0);
  const text = new TextDecoder(zero < 0 ? "utf-8" : zero % 2 ? "utf-16le" : "utf-16be").decode(bytes);
  if (text.includes("\0")) refuseFile(file, "This is not UTF-8 or UTF-16 text. Save it as UTF-8.");
  return text.replace(/^\uFEFF+/, "").replace(/\r{0,2}\n|\r/g, "\n");
}
