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

/** YAML and JSON start with an ASCII character, so UTF-16 without a byte-order mark shows by its zero byte. */
function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || first === 0) return "utf-16be";
  return "utf-8";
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
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes);
  if (text.includes("\0")) refuseFile(file, "This is not UTF-8 or UTF-16 text. Save it as UTF-8.");
  return text.replace(/^\uFEFF+/, "").replace(/\r{0,2}\n|\r/g, "\n");
}
