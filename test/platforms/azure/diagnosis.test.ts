import assert from "node:assert/strict";
import { diagnosis } from "../../../src/platforms/azure/diagnosis";

const adviceFor = (group) =>
  diagnosis.howToRun(
    {
      name: "demo-lin-0",
      os: "linux",
      providerId:
        group &&
        `azure:///subscriptions/0/resourceGroups/${group}/providers/Microsoft.Compute/virtualMachines/demo-lin-0`,
    },
    "uptime",
  );

describe("how to run a command on an Azure VM", () => {
  it("names the resource group of the Node's provider id", () => {
    assert.equal(
      adviceFor("prüfung_(eu).1"),
      "On Azure: az vm run-command invoke -g 'prüfung_(eu).1' -n demo-lin-0 --command-id RunShellScript --scripts 'uptime'",
    );
  });

  for (const group of [undefined, "a'b", "a b"]) {
    it(`says how to find the group when the provider id has ${group ?? "none"}`, () => {
      assert.match(adviceFor(group), /GROUP that `az vm list -o table` shows: az vm run-command invoke -g 'GROUP' -n/);
    });
  }
});
