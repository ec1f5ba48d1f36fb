import fs from "node:fs";
import { decode } from "iconv-lite";
import { beyondLimit, limits } from "./limits";
import { refuseFile, refuseSystemError } from "./problems";

interface SizeLimit {
  readonly bytes: number;
  readonly message: string;
}

/** No text has a NUL, nor U+0A00, which is a line feed that was read in the wrong byte order. */
const NOT_TEXT = /[\0\u0A00]/;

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
  // YAML, JSON and PEM start with an ASCII character, which has a zero byte in UTF-16. The library finds the byte order.
  const text = decode(bytes, bytes.subarray(0, 4).includes(0) ? "utf-16" : "utf-8");
  if (NOT_TEXT.test(text)) refuseFile(file, "This is not UTF-8 or UTF-16 text. Save it as UTF-8.");
  return text.replace(/^\uFEFF+/, "").replace(/\r{0,2}\n|\r/g, "\n");
}
