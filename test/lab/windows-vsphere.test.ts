import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { parse } from "yaml";
import { createAuthority, startEventSink } from "../../rig/windows/event-sink";
import { WindowsMachine } from "../../rig/windows/machine";
import { sha256, startMirror } from "../../rig/windows/mirror";
import { guestInfo } from "../../src/platforms/vsphere/bootstrap";
import { planOf } from "../helpers/clusters";
import { joinTask, loaderTask, networkTask, offerSetup, servicesOf, succeeded, token } from "./windows-support";

const guestTask = "hybrid-k8s-guest";
const password = "pa$$ \"w0rd' é’日本 %OS% `#\\";
const apiHost = "127.0.0.43";
const tcpip = "HKEY_LOCAL_MACHINE\\SYSTEM\\CurrentControlSet\\Services\\Tcpip\\Parameters";
const tokenPath = "C:\\hybrid-k8s\\secrets\\join-token";
const base64 = (text) => Buffer.from(text).toString("base64");

// On real Windows this would rename the machine and take its address away.
(process.platform === "win32" ? describe.skip : describe)(
  "Windows setup, from guestinfo to a joined node",
  function () {
    this.timeout(600_000);
    let machine, mirror, api, node, written, guest, facts, identity, loader;

    const stored = (key) => machine.read(`C:\\lab\\guestinfo\\guestinfo.${key}`);
    const metadata = () => parse(Buffer.from(stored("metadata"), "base64").toString());
    const changes = (pattern) => machine.changes().filter((change) => pattern.test(change));
    const logs = (task, pattern) => Promise.race([task, machine.until(() => pattern.test(machine.log()))]);
    function powerOn() {
      for (const key of Object.keys(written)) machine.write(`C:\\lab\\guestinfo\\${key}`, written[key]);
    }

    before(async () => {
      const authority = await createAuthority();
      identity = await authority.issue(apiHost);
      api = await startEventSink(identity, 6443, apiHost);
      [machine, mirror] = [await WindowsMachine.create(), await startMirror()];
      machine.write("C:\\Program Files\\VMware\\VMware Tools\\rpctool.exe", machine.standIn);
      node = {
        ...planOf({ mirror: { files: mirror.base } }).nodes.at(-1),
        address: "192.0.2.20",
        guest: {
          prefixLength: 24,
          gateway: "192.0.2.254",
          dnsServers: ["192.0.2.53", "192.0.2.54"],
          searchDomains: ["corp.local", "lab.test"],
        },
      };
      facts = { apiHost, caCertificate: authority.certificate };
      written = guestInfo(node, { facts }, { token, windowsPassword: password });
      powerOn();
    });
    after(() => {
      api?.close();
      mirror?.close();
      return machine?.dispose();
    });

    it("the user data starts a task that runs at every boot, and tells cloudbase-init that it is done", async () => {
      // As cloudbase-init does: it picks PowerShell by the first bytes, and runs a temporary file.
      const userData = gunzipSync(Buffer.from(stored("userdata"), "base64"));
      assert.match(userData.toString("latin1"), /^#ps1_sysnative\s/);
      const script = { path: "C:\\windows\\temp\\user-data.ps1" };
      machine.write(script.path, userData);
      const { state } = succeeded(await machine.run(script));
      assert.equal(state.tasks[guestTask].atStartup, true);
      assert.equal(machine.startedTask(), guestTask);
      guest = machine.taskScript(state, guestTask);
    });

    it("the task keeps guestinfo until the account exists, and goes no further until it is wiped", async () => {
      machine.set("fail-Add-LocalGroupMember");
      machine.set("fail-info-set");
      const suffix = `'Domain', 'NV Domain' | ForEach-Object { [Microsoft.Win32.Registry]::SetValue('${tcpip}', $_, 'corp.test') }`;
      const task = machine.run(`${suffix}; & ${guest.path}`);
      await logs(task, /FAILED AccountFailed \(61\)/);
      assert.deepEqual(changes(/^Write-VolumeCache/), []);
      assert.equal(changes(/^New-NetIPAddress/).length, 1, "a failure can only be reported with an address");
      machine.set("fail-Add-LocalGroupMember", false);
      await logs(task, /FAILED GuestInfoFailed \(60\): .*Permission denied/);
      assert.deepEqual(machine.calls("shutdown"), []);
      machine.set("fail-info-set", false);
      succeeded(await task);
      assert.equal(machine.read(tokenPath), token);
      assert.deepEqual(metadata(), { "instance-id": node.name, "local-hostname": node.name });
      assert.equal(stored("userdata"), "---");
    });

    it("it makes the administrator, with exactly the password", () => {
      assert.equal(machine.read("C:\\lab\\facts\\user ops"), sha256(password));
      assert.deepEqual(changes(/^Add-LocalGroupMember/), ["Add-LocalGroupMember -SID S-1-5-32-544 -Member ops"]);
    });

    it("it sets the address", () => {
      assert.deepEqual(changes(/^(Set-NetIPInterface|New-NetIPAddress|Set-Dns|Set-NetAdapter|Restart-NetAdapter)/), [
        "Set-NetIPInterface -InterfaceIndex 7 -AddressFamily IPv4 -Dhcp Disabled",
        "New-NetIPAddress -InterfaceIndex 7 -IPAddress 192.0.2.20 -PrefixLength 24 -DefaultGateway 192.0.2.254",
        "Set-DnsClientServerAddress -InterfaceIndex 7 -ServerAddresses 192.0.2.53 192.0.2.54",
        "Set-DnsClientGlobalSetting -SuffixSearchList corp.local lab.test",
      ]);
    });

    it("it restarts once for both the name and the Containers feature, before any setup", () => {
      assert.match(machine.log(), new RegExp(`Renaming \\S+\\.corp\\.test to ${node.name}`));
      assert.match(changes(/^Rename-Computer/).join(), new RegExp(`-NewName ${node.name} `));
      assert.equal(changes(/^Install-WindowsFeature Containers/).length, 1);
      assert.deepEqual([machine.calls("shutdown").length, mirror.requests], [1, []]);
    });

    it("after the restart it starts the loader, which refuses a server of another authority", async () => {
      await machine.restart();
      const { state } = succeeded(await machine.run(guest));
      assert.equal(machine.startedTask(), loaderTask);
      api.close();
      api = await startEventSink(await (await createAuthority()).issue(apiHost), 6443, apiHost);
      offerSetup(api, node, facts);
      loader = machine.run(machine.taskScript(state, loaderTask));
      await Promise.race([loader, machine.until(() => api.connections() > 2)]);
      assert.match(machine.log(), /Waiting for the settings\. .*certificate/);
      assert.ok(!machine.exists("C:\\hybrid-k8s\\settings\\settings.json"));
      api.close();
      api = await startEventSink(identity, 6443, apiHost);
      await logs(loader, /Waiting for the settings\. .*401/);
    });

    it("the loader reports a wrong mirror, and takes the corrected settings", async () => {
      mirror.stock(node.downloads, machine.standIn);
      const downloads = node.downloads.map((download) => ({
        ...download,
        url: `${mirror.base}/missing`,
        sha256: sha256(""),
      }));
      offerSetup(api, { ...node, downloads }, facts);
      await logs(loader, /FAILED DownloadFailed[^]*FAILED DownloadFailed/);
      offerSetup(api, node, facts);
      await logs(loader, /Prepared/);
      assert.equal(machine.startedTask(), joinTask);
      assert.equal(machine.calls("shutdown").length, 1);
      const report = api.requests.find(({ event }) => /^FAILED DownloadFailed \(20\): .*404/.test(event.message));
      assert.deepEqual([report?.authorization, report?.event.involvedObject.name], [`Bearer ${token}`, node.name]);
    });

    it("setup turns off the offloads and nothing else", () => {
      assert.deepEqual(changes(/^(Set|Restart)-NetAdapter/), [
        "Set-NetAdapterAdvancedProperty *EncapsulatedPacketTaskOffloadVxlan 0",
        "Set-NetAdapterAdvancedProperty *LsoV2IPv4 0",
        "Set-NetAdapterAdvancedProperty *TCPChecksumOffloadIPv4 0",
        "Set-NetAdapterAdvancedProperty *UDPChecksumOffloadIPv4 0",
        "Restart-NetAdapter -Name Ethernet0 2 -Confirm False",
      ]);
    });

    it("the node joins, and a later boot only wipes what vSphere has put back", async () => {
      machine.set("token-active");
      succeeded(await machine.run({ path: "C:\\hybrid-k8s\\scripts\\join.ps1" }));
      succeeded(await loader);
      const earlier = machine.changes().length;
      powerOn();
      const { state } = succeeded(await machine.run(guest));
      assert.equal(servicesOf(state).kubelet, "Automatic Running containerd");
      assert.deepEqual(Object.keys(state.tasks).sort(), [guestTask, networkTask]);
      assert.deepEqual(Object.keys(metadata()), ["instance-id", "local-hostname"]);
      assert.deepEqual(machine.changes().slice(earlier), ["Write-VolumeCache -DriveLetter C"]);
    });

    it("no file, log, command line or report holds the password or the token", () => {
      const secrets = [password, "w0rd", token].flatMap((secret) => [secret, base64(secret)]);
      secrets.push(written["guestinfo.metadata"]);
      // rpctool's record of its command lines is among these files.
      const search = (...texts) =>
        spawnSync(
          "grep",
          ["-rlF", "--exclude=*.dll", "--exclude=*.exe", ...texts.flatMap((text) => ["-e", text]), "."],
          {
            cwd: machine.hostPath("C:"),
            encoding: "utf8",
          },
        ).stdout;
      assert.match(search("info-set guestinfo.metadata"), /calls\.jsonl/);
      assert.equal(search(...secrets), "");
      const events = JSON.stringify(api.requests.map(({ event }) => event));
      assert.ok(!secrets.some((secret) => events.includes(secret)));
    });

    it("leaves the address to DHCP when there is none, and does not restart for ever for a name that will not stay", async () => {
      machine.remove("C:\\hybrid-k8s\\state\\address.set");
      const earlier = machine.changes().length;
      const { stdout } = await machine.run(`
      . C:\\hybrid-k8s\\scripts\\node.ps1; . C:\\hybrid-k8s\\scripts\\identity.ps1
      Initialize-Address (ConvertFrom-Json '{ "dnsServers": [] }')
      try { Sync-ComputerName ${node.name.toUpperCase()} } catch { "$_" }`);
      assert.deepEqual(machine.changes().slice(earlier), [
        "Set-NetIPInterface -InterfaceIndex 7 -AddressFamily IPv4 -Dhcp Enabled",
        "Set-DnsClientServerAddress -InterfaceIndex 7 -ResetServerAddresses",
      ]);
      assert.match(stdout, new RegExp(`^The computer is still ${node.name}, not`));
    });

    it("the template's script refuses a machine that has been a node, and prepares one that has not", async () => {
      const source = fs.readFileSync(path.resolve(__dirname, "../../templates/prepare-windows.ps1"), "utf8");
      machine.write("C:\\lab\\prepare.ps1", source);
      machine.write("C:\\lab\\cloudbase init.msi", "");
      // A stand-in for sysprep, and its result in a folder of this machine's own: System32 is shared.
      const { stdout } = succeeded(
        await machine.run(`
        $env:SystemRoot = 'C:\\lab\\windows'
        function Get-CimInstance { @{ PartOfDomain = $false } }
        function Get-Service {}
        function Set-Service { Write-Call $args }
        function Install-WindowsFeature { @{ Success = $true; RestartNeeded = 'No' } }
        function Start-Process($FilePath, $ArgumentList) {
          Write-Change "$FilePath $ArgumentList"
          if ($FilePath -like '*sysprep.exe') { $null = New-Item -Force "$(Split-Path $FilePath)\\Sysprep_succeeded.tag" }
          @{ ExitCode = 0 }
        }
        try { C:\\lab\\prepare.ps1 } catch { "$_" }
        Remove-Item -Recurse -Force C:\\hybrid-k8s
        C:\\lab\\prepare.ps1 -CloudbaseInitMsi 'cloudbase init.msi' -NoSysprep
        C:\\lab\\prepare.ps1 -CloudbaseInitMsi 'cloudbase init.msi'
        ([xml](Get-Content -Raw $env:SystemRoot\\Setup\\Scripts\\hybrid-k8s-unattend.xml)).unattend.settings.pass -join ' '`),
      );
      assert.match(stdout, /has been a node[^]*specialize oobeSystem$/);
      assert.match(changes(/^msiexec/)[0], /\/i "C:\\lab\\cloudbase init\.msi" \/qn/);
      assert.equal(changes(/sysprep\.exe \/generalize \/oobe \/shutdown/).length, 1);
      const configuration = machine.read(
        "C:\\Program Files\\Cloudbase Solutions\\Cloudbase-Init\\conf\\cloudbase-init.conf",
      );
      assert.match(configuration, /^metadata_services=\S+\.VMwareGuestInfoService\r\nplugins=\S+\.UserDataPlugin\r$/m);
      assert.equal(machine.read("C:\\lab\\windows\\Setup\\Scripts\\SetupComplete.cmd").match(/^call /gm).length, 1);
    });
  },
);
