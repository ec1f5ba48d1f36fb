import { azure } from "../platforms/azure";
import type { Problem } from "../support/problems";
import type { JsonObject } from "../support/values";
import { Draft } from "./draft";

/** aks-engine built clusters on Azure only. */
export const importedDraft = (cluster: JsonObject): Draft => Draft.imported(azure, cluster);

/** Whether the importer's note is out of date once `init` has filled the blanks and checked the result itself. */
export const isSettled = ({ message }: Problem, blanks: readonly string[]): boolean =>
  /^(Check|Change) \S+ in the result\./.test(message) || blanks.some((field) => message.includes(`Fill in ${field}`));
