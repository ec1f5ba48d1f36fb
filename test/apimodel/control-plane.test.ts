import assert from "node:assert/strict";
import { checkCluster } from "../../src/platforms";
import { imported, notesOn, withConfig } from "./support";

describe("importing an apimodel's control plane", () => {
  it("carries the flags and gates that still work, and notes each of the others", () => {
    const result = withConfig({
      apiServerConfig: {
        "--profiling": "false",
        "--enable-admission-plugins": "AlwaysPullImages,PodSecurityPolicy",
        "--audit-log-maxage": "7",
        "--audit-log-maxbackup": "0",
        "--etcd-servers": "https://127.0.0.1:2379",
        "--admission-control-config-file": "/etc/kubernetes/admission.yaml",
      },
      controllerManagerConfig: { "--node-monitor-grace-period": "5m", "--pod-eviction-timeout": "5m" },
      schedulerConfig: { "--feature-gates": "SchedulerAsyncPreemption=false,HyperVContainer=true" },
    });
    const { apiServer, controllerManager, scheduler, audit } = result.cluster.controlPlane;
    assert.deepEqual(apiServer, {
      flags: { "--profiling": "false", "--enable-admission-plugins": "AlwaysPullImages" },
    });
    assert.deepEqual(controllerManager, { flags: { "--node-monitor-grace-period": "5m" } });
    assert.deepEqual(scheduler, { featureGates: { SchedulerAsyncPreemption: false } });
    assert.deepEqual(audit, { enabled: true, maxAgeDays: 7 });
    for (const flag of ["audit-log-maxbackup", "etcd-servers", "admission-control-config-file", "pod-eviction-timeout"])
      assert.match(notesOn(result, `--${flag}`), /left out/, flag);
    assert.match(notesOn(result, "--enable-admission-plugins"), /"PodSecurityPolicy" is left out/);
    assert.match(notesOn(result, "--feature-gates"), /"HyperVContainer" is left out/);
    checkCluster(result.cluster);
  });

  it("encrypts Secrets unless the apimodel says not to", () => {
    const encrypts = (config) => checkCluster(withConfig(config).cluster).spec.controlPlane.encryptSecrets;
    const off = { enableDataEncryptionAtRest: false };
    assert.deepEqual([{}, off, { ...off, enableEncryptionWithExternalKms: true }].map(encrypts), [true, false, true]);
  });

  it("makes sign-in and the administrators' binding of an aadProfile, or notes that it is incomplete", () => {
    const aadProfile = { clientAppID: "client", serverAppID: "server", tenantID: "tenant", adminGroupID: "group" };
    const result = imported({ aadProfile });
    const { oidc, bindings } = checkCluster(result.cluster).spec.access;
    assert.deepEqual([oidc.issuerUrl, oidc.clientId], ["https://login.microsoftonline.com/tenant/v2.0", "client"]);
    assert.deepEqual(bindings, { admins: { groups: ["group"], role: "cluster-admin" } });
    assert.match(notesOn(result, "serverAppID"), /left out/);
    const incomplete = imported({ aadProfile: { ...aadProfile, tenantID: "" } });
    assert.equal(incomplete.cluster.access, undefined);
    assert.match(notesOn(incomplete, "aadProfile"), /left out/);
  });
});
