import assert from "node:assert/strict";
import path from "node:path";
import ts from "typescript";

const lookups = `Datacenter ComputeCluster ResourcePool Datastore Network Folder VirtualMachine ContentLibrary
  ContentLibraryItem`.split(/\s+/);

const program = `
  import type * as pulumi from "@pulumi/pulumi";
  import type * as real from "@pulumi/vsphere";
  import type * as ours from "../../../../src/platforms/vsphere/resources/sdk";
  type Fits<A extends B & Record<Exclude<keyof A, keyof B>, never>, B> = A;
  type State = ours.VirtualMachineState;
  export type Checks = [
    Fits<ours.ProviderSettings, real.ProviderArgs>,
    Fits<ours.VirtualMachineSettings, real.VirtualMachineArgs>,
    Fits<ours.Disk, real.types.input.VirtualMachineDisk>,
    Fits<ours.AntiAffinityRuleSettings, real.ComputeClusterVmAntiAffinityRuleArgs>,
    Fits<Pick<real.VirtualMachine, keyof State>, { [Key in keyof State]: pulumi.Output<State[Key]> }>,
    ${lookups.map((kind) => {
      const [args, result] = ["args", "result"].map((part) => `ours.Lookups["get${kind}"]["${part}"]`);
      return `Fits<${args}, real.Get${kind}Args>, Fits<Pick<real.Get${kind}Result, keyof ${result}>, ${result}>`;
    })}
  ];`;

function findSdk() {
  try {
    return path.dirname(require.resolve("@pulumi/vsphere/package.json"));
  } catch {
    return undefined;
  }
}

describe("our types for the vSphere provider", function () {
  this.timeout(120_000);

  it("fit the real SDK's, where that optional peer is installed", function () {
    const sdk = findSdk();
    if (!sdk) {
      console.log("      skipped: needs @pulumi/vsphere");
      this.skip();
    }
    const file = path.join(__dirname, "fits.ts");
    const paths = { "@pulumi/vsphere": [path.join(sdk, "index")] };
    const options = { strict: true, skipLibCheck: true, types: ["node"], module: ts.ModuleKind.Node16, paths };
    const host = ts.createCompilerHost(options);
    const { readFile } = host;
    host.readFile = (name) => (path.resolve(name) === file ? program : readFile(name));
    const compiled = ts.createProgram([file], options, host);
    assert.equal(ts.formatDiagnostics(ts.getPreEmitDiagnostics(compiled, compiled.getSourceFile(file)), host), "");
  });
});
