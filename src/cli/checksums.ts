// Asks for the digests that the package does not pin.
import { parse } from "yaml";
import { z } from "zod";
import type { FileArtifact } from "../plan/artifacts";
import { mirrored } from "../plan/mirror";
import { InvalidFileError } from "../description/file/problems";
import { messageOf } from "../support/text";

const TIMEOUT_MS = 60_000;
const DIGEST = /^[0-9a-f]{64}$/i;

const chartIndex = z.object({
  entries: z.record(z.string(), z.array(z.object({ digest: z.string().optional(), urls: z.array(z.string()) }))),
});

const fileNameOf = (url: string): string => url.slice(url.lastIndexOf("/") + 1);

function digestInIndex(text: string, name: string): string | undefined {
  const charts = Object.values(chartIndex.safeParse(parse(text, { logLevel: "silent" })).data?.entries ?? {}).flat();
  return charts.find(({ urls, digest = "" }) => DIGEST.test(digest) && urls.map(fileNameOf).includes(name))?.digest;
}

/** The digest alone, or lines of a digest and a file's name, as a node reads them. */
function digestInList(text: string, name: string): string | undefined {
  const lines = text.split("\n").map((line) => line.trim().split(/\s+\*?/));
  return lines.find(([digest = "", file = name]) => DIGEST.test(digest) && file === name)?.[0];
}

async function download(url: string): Promise<string> {
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  const text = await response.text();
  if (!response.ok) throw new Error(`it answered ${response.status}`);
  return text;
}

/** Gives every file with a `sha256Url` its `sha256`, or fails with each that cannot be had. */
export async function withChecksums(files: readonly FileArtifact[], base?: string): Promise<FileArtifact[]> {
  const complete = async (file: FileArtifact): Promise<FileArtifact | string> => {
    if (file.sha256Url === undefined) return file;
    const [source, name] = [mirrored(file.sha256Url, base), fileNameOf(file.url)];
    try {
      const sha256 = (file.kind === "chart" ? digestInIndex : digestInList)(await download(source), name);
      if (sha256 === undefined) return `${source} holds no digest of ${name}. Check that this version is published.`;
      return { ...file, sha256: sha256.toLowerCase() };
    } catch (error) {
      // fetch says only "fetch failed", and keeps the reason as the cause.
      const reason = messageOf((error instanceof Error ? error.cause : undefined) ?? error);
      return `${source} cannot be read: ${reason}. Check the version, and that this machine reaches that host.`;
    }
  };
  const results = await Promise.all(files.map(complete));
  const problems = results.filter((result) => typeof result === "string").map((message) => ({ path: [], message }));
  if (problems.length > 0) throw new InvalidFileError("--fetch-checksums", problems);
  return results.filter((result) => typeof result !== "string");
}
