import { plan } from "../../dist/cli/plan";
import { UNKNOWN } from "../../src/description/file/export";
import { save } from "../description/file/files";
import { withoutSourceMaps } from "./source-maps";

/** The azure-native resources in `hybrid-k8s plan` of a description. Pulumi's mocks take one plan at a time. */
export async function plannedAzureResources(description) {
  const { json } = await withoutSourceMaps(() => plan(save(description)));
  return JSON.parse(JSON.stringify(json))
    .resources.filter(({ type }) => type.startsWith("azure-native:"))
    .map(({ type, inputs: { tags, ...inputs } }) => ({
      kind: type.split(":").at(-1),
      // A Run Command's tags are unknown as a whole.
      inputs: tags && tags !== UNKNOWN ? { ...inputs, tags } : inputs,
    }));
}
