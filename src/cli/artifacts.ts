import { UNKNOWN } from "../description/file/export";
import { type Artifacts, listArtifacts, type PlannedAddons, type PlannedRelease } from "../plan/artifacts";
import { scalarsOf } from "../plan/charts";
import { withChecksums } from "./checksums";
import type { PlannedResource } from "./dry-run";
import { asRemarks, counted, type Outcome, problemsAsJson, table } from "./output";
import { readSource, type Source, type SourceOptions } from "./source";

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

/** Any value of a chart may choose an image, so an unknown one leaves the list in doubt. */
const doubtsOf = ({ notes }: Source) =>
  notes.map((note) =>
    note.path[0] === "addons"
      ? { ...note, message: `${note.message} If it chooses an image, that image is missing from the list.` }
      : note,
  );

export interface ArtifactsOptions extends SourceOptions {
  /** True for the publishers, or a mirror's base URL. Without it nothing is fetched. */
  readonly fetchChecksums?: string | true;
}

export async function artifacts(file: string, { fetchChecksums, ...options }: ArtifactsOptions): Promise<Outcome> {
  const cluster = readSource(file, options);
  // Pulumi takes a while to load, which a refused file need not wait for.
  const { publishedAddons } = await import("./addon-resources.js");
  const listed = listArtifacts(cluster.checked.spec, readAddons(await publishedAddons(cluster)));
  const base = fetchChecksums === true ? undefined : fetchChecksums;
  const files = fetchChecksums === undefined ? listed.files : await withChecksums(listed.files, base);
  const images = listed.images.filter(({ image }) => !image.includes(UNKNOWN));
  const notes = [...doubtsOf(cluster), ...listed.notes.map(cluster.locate)];
  const { title, warnings } = cluster;
  return {
    json: { files, images, notes: problemsAsJson(notes), warnings: problemsAsJson(warnings) },
    text: asText({ ...listed, files, images }),
    remarks: [...asRemarks("warning", title, warnings), ...asRemarks("note", title, notes)],
  };
}
