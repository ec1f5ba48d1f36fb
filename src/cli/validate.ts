import { checkCluster } from "../bootstrap/check-cluster";
import { readClusterFile } from "../description/file";
import { asRemarks, counted, problemsAsJson, type Outcome } from "./output";

export function validate(file: string): Outcome {
  const { checked, warnings } = readClusterFile(file, checkCluster);
  return {
    json: { warnings: problemsAsJson(warnings) },
    text: `${file} is valid: ${counted(checked.plan.nodes.length, "node")}, ${counted(warnings.length, "warning")}.`,
    remarks: asRemarks("warning", file, warnings),
  };
}
