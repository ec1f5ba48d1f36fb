// What `init` makes of an import.
import { isDeepStrictEqual } from "node:util";
import type { Note } from "../apimodel/notes";
import { valueAt } from "../description/file/secret-references";
import { azure } from "../platforms/azure";
import type { JsonObject } from "../support/values";
import { Draft } from "./draft";

/** aks-engine built clusters on Azure only. */
export const importedDraft = (cluster: JsonObject): Draft => Draft.imported(azure, cluster);

/** Whether the importer's note is out of date once `init` has completed the file and checked it itself. */
export const isSettled = ({ isFromChecks, until }: Note, imported: Draft, completed: Draft): boolean =>
  isFromChecks === true ||
  (until !== undefined &&
    !isDeepStrictEqual(valueAt(imported.description, until), valueAt(completed.description, until)));
