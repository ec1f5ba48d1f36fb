import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { createAuthority, startEventSink } from "../../rig/windows/event-sink";
import { WindowsMachine } from "../../rig/windows/machine";
import { sha256, startMirror } from "../../rig/windows/mirror";
import { bootFiles, setupBundle } from "../helpers/node-files";
import { setupSecretOf } from "../../src/bootstrap/types";
import { windowsLauncher } from "../../src/bootstrap/windows-node";
import { windowsTask } from "../helpers/node-files";
import { DomainOffer } from "../../src/lifecycle/domain-offer";
import { RunMemory } from "../../src/lifecycle/run";
import { planOf } from "../helpers/clusters";
import { slowInLab as slow } from "../helpers/quick";
import { calicoStubs, succeeded, token, moduleLogging, runContainer, runScheduler, STARTED } from "./windows-support";

const account = { username: "CORP\\node-joiner", password: "j0in-the-d0main \"pa$$' é’日本 %OS% `#\\" };
const wrong = { ...account, password: "a-mistyped-passw0rd" };
const providerId = "vsphere://4225e7ae-33a1-bc37-cf59-b65856ad2b99";
const context = { memory: new RunMemory(), randomId: () => randomBytes(6).toString("hex") };
const stubs = "C:\\lab\\domain-stubs.ps1";
const scripts = "C:\\hybrid-k8s\\scripts";

/** A text in UTF-8, in UTF-16, in base64 at each alignment, and its start, which JSON and the registry do not escape. */
function encodingsOf(text) {
  const raw = [Buffer.from(text), Buffer.from(text, "utf16le")];
  const base64 = raw.flatMap((bytes) => [0, 1, 2].map((at) => bytes.subarray(at).toString("base64").slice(0, -4)));
  return [...raw, ...[...base64, text.split(" ")[0]].map((word) => Buffer.from(word))];
}

// The stubs rename the machine, and need PowerShell 7.
(process.platform === "win32" ? describe.skip : slow.describe)("a Windows node that joins a domain", function () {
  this.timeout(600_000);
  let machine, mirror, api, node, facts, task, offer, files, mark, domain;

  const run = (script) =>
    machine.run(`${moduleLogging}Add-Type -AssemblyName System.DirectoryServices.Protocols; . ${stubs}; ${script}`);
  const fact = (name, value) => replace(`C:\\lab\\facts\\${name}`, value);
  const computer = () => JSON.parse(machine.read("C:\\lab\\facts\\computer"));
  const changes = (pattern) => machine.changes().filter((change) => pattern.test(change));
  const events = (reason) =>
    api.requests.filter(({ event }) => event.reason === reason).map(({ event }) => event.message);
  const publish = () => api.offer(setupSecretOf(node.name).path, token, { files, ...offer.data });

  /** In one step, since the node reads it meanwhile. */
  function replace(file, content) {
    machine.write(`${file}.new`, content);
    fs.renameSync(machine.hostPath(`${file}.new`), machine.hostPath(file));
  }

  /** Waits as the node's Member does. */
  function until(condition, running = task) {
    const ended = running.then((result) => assert.ok(condition(), `${result.stderr}\n${machine.log()}`));
    const follow = () => {
      if (offer.follow(node.name, events("DomainJoin"), [])) publish();
      return condition();
    };
    return Promise.race([ended, machine.until(follow)]);
  }

  function plan(patch) {
    domain = { ...domain, ...patch };
    const planned = planOf({ mirror: { files: mirror.base }, pools: { win: { domain } } }).nodes.at(-1);
    node = { ...planned, guest: { dnsServers: [] } };
    files = setupBundle(node, { facts });
  }

  function up(credentials) {
    offer?.close();
    offer = new DomainOffer(context, node.domain, credentials, providerId);
    publish();
  }

  async function reports(pattern, times = 1) {
    const earlier = events("SetupFailed").length;
    const matching = () => events("SetupFailed").filter((line, at) => at >= earlier && pattern.test(line));
    await until(() => matching().length >= times || events("SetupFailed").length > earlier + 8);
    assert.ok(matching().length >= times, events("SetupFailed").slice(earlier).join("\n"));
    return matching()[0];
  }

  /** An `up` with a changed description. The loader fetches that, and runs setup again. */
  async function upWith(patch, credentials = account) {
    const setups = () => machine.log().match(/Prepared/g)!.length;
    const earlier = setups();
    plan(patch);
    up(credentials);
    await until(() => setups() > earlier);
  }

  /** The files of the machine, its registry's among them, that hold any form of a password or the user's name. */
  function leaks() {
    const prefix = path.dirname(machine.hostPath("C:"));
    const secrets = [account.password, wrong.password, "node-joiner"].flatMap(encodingsOf);
    const search = (folder) =>
      fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
        const file = path.join(folder, entry.name);
        if (entry.isDirectory()) return search(file);
        if (!entry.isFile()) return [];
        const content = fs.readFileSync(file);
        return secrets.some((secret) => content.includes(secret)) ? [entry.name.replace(/\d+/, "N")] : [];
      });
    return search(prefix).sort();
  }

  before(async () => {
    const authority = await createAuthority();
    api = await startEventSink(await authority.issue("127.0.0.1"));
    facts = { apiHost: "127.0.0.1", apiPort: api.port, caCertificate: authority.certificate };
    [machine, mirror] = [await WindowsMachine.create({ containers: true }), await startMirror()];
    plan({ name: "corp.example", dnsServers: ["192.0.2.9"], ...account });
    mirror.stock(node.downloads, machine.standIn);
    for (const file of bootFiles(node, { facts }, { token })) machine.write(file.path, file.content);
    machine.write(`${scripts}\\launcher.ps1`, windowsLauncher());
    machine.write(stubs, fs.readFileSync(path.resolve(__dirname, "../../rig/windows/domain-stubs.ps1")));
    fact("password", sha256(`${account.username} ${account.password}`));
    up(wrong);
    // It goes on reading the Secret until the restart ends it.
    const loader = run(`& ${scripts}\\loader.ps1`);
    await until(() => /Prepared|FAILED/.test(machine.log()), loader);
    assert.doesNotMatch(machine.log(), /FAILED/);
    machine.set("token-active");
  });
  after(() => {
    api?.close();
    mirror?.close();
    return machine?.dispose();
  });

  it("names DNS when its servers do not know the domain, and keeps its own", async () => {
    machine.set("fail-controller");
    // Each setup ends the task and starts it again.
    task = run(
      `do { & ${scripts}\\join.ps1 } until ($LASTEXITCODE -or (Test-Path C:\\hybrid-k8s\\state\\domain.joined))`,
    );
    await reports(/^FAILED DomainDnsFailed \(80\): .*192\.0\.2\.9 .*does not exist.*domain\.dnsServers/);
    assert.deepEqual(changes(/^Set-Dns/), []);
  });

  it("sets its DNS servers, and names the network when no controller answers", async () => {
    await upWith({ dnsServers: ["192.0.2.53", "192.0.2.54"] }, wrong);
    await reports(/^FAILED DomainUnreachable \(81\): .*no controller/);
    assert.deepEqual(changes(/^Set-Dns/), [
      "Set-DnsClientServerAddress -InterfaceIndex 7 -ServerAddresses 192.0.2.53 192.0.2.54",
    ]);
    assert.deepEqual(events("DomainJoin"), []);
    machine.set("fail-ldap");
    machine.set("fail-controller", false);
    await reports(/^FAILED DomainUnreachable \(81\): .*dc1\.corp\.example over LDAP/);
  });

  it("tries a wrong password once, however often it reports it", async () => {
    machine.set("fail-ldap", false);
    await reports(/^FAILED DomainLoginFailed \(82\): .*its name or password is wrong\. /, 3);
    assert.equal(changes(/^Wrong password/).length, 1);
  });

  it("takes a corrected password, and names an OU that is missing or closed to it", async () => {
    await upWith({ organizationalUnit: "OU=Typo,DC=corp,DC=example" });
    await reports(/^FAILED DomainOuFailed \(83\): .*no OU OU=Typo/);
    await upWith({ organizationalUnit: "OU=Locked,DC=corp,DC=example" });
    await reports(/^FAILED DomainOuFailed \(83\): .*OU=Locked.*Create Computer objects/);
    assert.match(events("DomainJoin").at(-1), /^accepted /);
  });

  it("makes its account in the OU, or else in the domain's container, with its cluster's mark", async () => {
    fact("join-code", "1398");
    await upWith({ organizationalUnit: undefined });
    await reports(/^FAILED DomainJoinFailed \(86\): .*error 1398.*NetSetup\.LOG/);
    assert.equal(computer().distinguishedName, "CN=DEMO-WIN-1,CN=Computers,DC=corp,DC=example");
    await upWith({ organizationalUnit: "OU=Nodes,DC=corp,DC=example" });
    await reports(/^FAILED DomainJoinFailed/, 2);
    fact("computer", "{}");
    await reports(/^FAILED DomainJoinFailed/, 2);
    const { description, ...rest } = computer();
    assert.match((mark = description), /^hybrid-k8s cluster \w{12}$/);
    assert.deepEqual(rest, {
      distinguishedName: "CN=DEMO-WIN-1,OU=Nodes,DC=corp,DC=example",
      objectClass: "computer",
      sAMAccountName: "DEMO-WIN-1$",
      userAccountControl: "4098",
    });
  });

  it("leaves alone the account of another cluster's node or another machine, and says what to do", async () => {
    for (const [owner, theirs] of [
      ["another cluster's node", { description: "hybrid-k8s cluster 0123456789ab" }],
      ["another machine", { description: "Payroll", operatingSystem: "Windows Server 2022" }],
    ]) {
      const before = { ...computer(), ...theirs };
      fact("computer", JSON.stringify(before));
      await reports(new RegExp(`^FAILED DomainNameTaken \\(84\\): .*belongs to ${owner},.*namePrefix.*'${mark}'`));
      assert.deepEqual(computer(), before);
    }
  });

  it("marks an account that was made ahead for it, and names the rule that keeps it from reusing one", async () => {
    fact("join-code", "2732");
    fact("computer", JSON.stringify({ ...computer(), description: "Ticket 7", operatingSystem: undefined }));
    await reports(/^FAILED DomainReuseDenied \(85\): .*KB5020276/);
    assert.equal(computer().description, `Ticket 7 ${mark}`);
    fact("join-code", "5");
    await reports(/^FAILED DomainReuseDenied \(85\): .*Reset password/);
  });

  it("takes its predecessor's account where that is, and does not join the cluster before a restart", async () => {
    const used = { distinguishedName: "CN=DEMO-WIN-1,OU=Moved,DC=corp,DC=example", operatingSystem: "Windows" };
    const before = { ...computer(), ...used };
    fact("computer", JSON.stringify(before));
    fact("join-code", "");
    succeeded(await task);
    const { state } = succeeded(await run(`& ${scripts}\\join.ps1`));
    assert.deepEqual(computer(), before);
    assert.deepEqual(changes(/^NetJoin/), ["NetJoinDomain corp.example\\dc1.corp.example"]);
    assert.equal(machine.calls("shutdown").length, 2);
    assert.deepEqual(
      machine.calls("kubeadm").filter(([verb]) => verb === "join"),
      [],
    );
    assert.equal(state.tasks["hybrid-k8s-join"].atStartup, true);
  });

  it("keeps its DNS suffix after the restart, and joins under its name with its provider id", async () => {
    await machine.restart();
    const identity = `. ${scripts}\\system.ps1; . ${scripts}\\identity.ps1; Sync-ComputerName ${node.name}; Get-TcpipValue Domain`;
    const { stdout } = succeeded(await run(`& { ${identity} }; & ${scripts}\\join.ps1`));
    assert.equal(stdout, "False\ncorp.example");
    assert.match(machine.log(), /Joined\s*$/);
    const flags = machine.calls("kubelet").at(-1);
    for (const flag of [`--hostname-override=${node.name}`, `--provider-id=${providerId}`])
      assert.ok(flags.includes(flag), flag);
    assert.equal(changes(/^NetJoin/).length, 1);
  });

  it("takes new DNS servers in a change, and keeps its provider id", async () => {
    const changed = { ...node, domain: { ...node.domain, dnsServers: ["192.0.2.55"] } };
    const { data } = windowsTask({ kind: "change", node: changed, facts });
    for (const [name, content] of Object.entries(data)) machine.write(`C:\\lab\\change\\${name}`, content);
    fact("task hybrid-k8s-change", "");
    const { state } = succeeded(await run("& C:\\lab\\change\\worker.ps1"));
    assert.equal(JSON.parse(machine.read("C:\\lab\\change\\result")).Code, 0, machine.log());
    assert.match(changes(/^Set-Dns/).at(-1), /-ServerAddresses 192\.0\.2\.55$/);
    assert.ok(state.services.kubelet.command.includes(providerId));
  });

  it("sets them again when they go with the virtual switch that Calico replaces after a boot", async () => {
    const earlier = changes(/^Set-Dns/).length;
    succeeded(
      await run(`${calicoStubs}Install-LabCni 10-calico.conflist
        $LabEvents[15] = { Set-Fact dns-servers '192.0.2.53 192.0.2.54'; Set-LabCalicoBoot $LabBoot }
        & ${scripts}\\network.ps1`),
    );
    assert.deepEqual(changes(/^Set-Dns/).slice(earlier), [
      "Set-DnsClientServerAddress -InterfaceIndex 7 -ServerAddresses 192.0.2.55",
    ]);
  });

  it("leaves the administrator's password to a policy that owns it, and finishes the change", async () => {
    const laps = "function Set-LocalUser { throw 'The account is controlled by external policy.' }\n";
    machine.remove(STARTED);
    const task = { kind: "change", node, facts, windowsPassword: "An0ther-password" };
    const worker = `${laps}Add-Type -AssemblyName System.DirectoryServices.Protocols; . ${stubs};`;
    succeeded((await Promise.all([runContainer(machine, task), runScheduler(machine, worker)]))[0]);
    assert.match(machine.log(), /stays as the domain's policy has it\. The account is controlled/);
  });

  it("has the credential in no file, registry, log, command line or report, where this search would find it", async () => {
    // Wine writes its registry out when it stops.
    await machine.restart();
    assert.deepEqual(leaks(), []);
    assert.doesNotMatch(JSON.stringify(api.requests), /j0in|mistyped|node-joiner/);
    // As a careless script would.
    machine.write("C:\\hybrid-k8s\\secrets\\join-token", token);
    succeeded(
      await run(`. ${scripts}\\system.ps1; . ${scripts}\\domain-offer.ps1
        $null = ConvertFrom-Json (Invoke-Api GET (Read-Boot).setupPath)
        $offer = Read-Offer
        Write-Log $offer.password
        [IO.File]::WriteAllText('C:\\windows\\temp\\wide.txt', $offer.password, [Text.Encoding]::Unicode)
        [Microsoft.Win32.Registry]::SetValue('HKEY_LOCAL_MACHINE\\SOFTWARE\\lab', 'left', $offer.password)
        $null = Invoke-Program shutdown.exe $offer.password`),
    );
    await machine.restart();
    assert.deepEqual(leaks(), ["calls.jsonl", "module-logging-N.log", "setup.log", "system.reg", "wide.txt"]);
  });
});
