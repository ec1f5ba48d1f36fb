import { azure } from "../platforms/azure";
import type { JsonObject } from "../support/values";
import { Draft } from "./draft";

/** aks-engine built clusters on Azure only. */
export const importedDraft = (cluster: JsonObject): Draft => Draft.imported(azure, cluster);
