import { readCluster } from "../platforms";
import { asRemarks, counted, problemsAsJson, type Outcome } from "./output";

export function validate(file: string): Outcome {
  const { checked, warnings } = readCluster(file);
  return {
    json: { warnings: problemsAsJson(warnings) },
    text: `${file} is valid: ${counted(checked.plan.nodes.length, "node")}, ${counted(warnings.length, "warning")}.`,
    remarks: asRemarks("warning", file, warnings),
  };
}
