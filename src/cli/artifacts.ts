import { type Artifacts, listArtifacts, type PlannedAddons, type PlannedRelease } from "../plan/artifacts";
import { scalarsOf } from "../plan/charts";
import { readCluster } from "../platforms";
import { withChecksums } from "./checksums";
import type { PlannedResource } from "./dry-run";
import { asRemarks, counted, type Outcome, problemsAsJson, table } from "./output";

function readAddons(resources: readonly PlannedResource[]): PlannedAddons {
  const isRelease = ({ type }: PlannedResource) => type.endsWith(":Release");
  return {
    releases: resources.filter(isRelease).map(({ inputs }) => inputs as PlannedRelease),
    images: resources
      .filter((resource) => resource.type.startsWith("kubernetes:") && !isRelease(resource))
      .flatMap(({ inputs }) => scalarsOf(inputs))
      .flatMap(([name, text]) => (/containers\.\d+\.image$/i.test(name) ? [text] : [])),
  };
}

function asText({ files, images }: Artifacts): string {
  const fileRows = files.map(({ url, sha256, sha256Url }) => [url, sha256 ?? (sha256Url ? `see ${sha256Url}` : "-")]);
  const imageRows = images.map(({ image, mirrorImage }) => [image, mirrorImage ?? "-"]);
  return [
    table([["FILE", "SHA-256"], ...fileRows]),
    table([["IMAGE", "ON THE MIRROR"], ...imageRows]),
    `${counted(files.length, "file")} and ${counted(images.length, "image")}.`,
  ].join("\n\n");
}

/** @param checksumsFrom True for the publishers, or a mirror's base URL. Without it nothing is fetched. */
export async function artifacts(file: string, checksumsFrom?: string | true): Promise<Outcome> {
  const cluster = readCluster(file);
  // Pulumi takes a while to load, which a refused file need not wait for.
  const { publishedAddons } = await import("./addon-resources.js");
  const listed = listArtifacts(cluster.checked.spec, readAddons(await publishedAddons(cluster)));
  const base = checksumsFrom === true ? undefined : checksumsFrom;
  const files = checksumsFrom === undefined ? listed.files : await withChecksums(listed.files, base);
  const notes = listed.notes.map(cluster.locate);
  return {
    json: { files, images: listed.images, notes: problemsAsJson(notes), warnings: problemsAsJson(cluster.warnings) },
    text: asText({ ...listed, files }),
    remarks: [...asRemarks("warning", file, cluster.warnings), ...asRemarks("note", file, notes)],
  };
}
