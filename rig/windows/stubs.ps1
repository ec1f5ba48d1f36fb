# Functions that shadow cmdlets. Their state is in C:\lab, so it outlives a run. The switch fail-CMDLET fails one.
function Use-Stub([string]$Cmdlet) { if (Test-Path "C:\lab\switches\fail-$Cmdlet") { throw "$Cmdlet was refused." } }
function Write-Change([string]$Text) { [IO.File]::AppendAllText('C:\lab\changes.log', "$Text`n") }
function Get-Fact([string]$Name) { if (Test-Path "C:\lab\facts\$Name") { [IO.File]::ReadAllText("C:\lab\facts\$Name") } }
function Set-Fact([string]$Name, [string]$Value) { [IO.File]::WriteAllText("C:\lab\facts\$Name", $Value) }

# Wine lacks these, and on real Windows they would change the machine for good or need Windows Update.
function Get-WindowsFeature($Name) { @{ InstallState = Get-Fact $Name } }
function Install-WindowsFeature($Name) {
  Use-Stub Install-WindowsFeature
  Write-Change "Install-WindowsFeature $Name"
  Set-Fact $Name InstallPending
  @{ Success = $true; RestartNeeded = 'Yes' }
}
function Get-PartitionSupportedSize { @{ SizeMax = 100GB } }
function Get-Partition { @{ Size = [Math]::Max(30GB, [long](Get-Fact partition)) } }
function Resize-Partition($DriveLetter, $Size) {
  Use-Stub Resize-Partition
  Write-Change "Resize-Partition $DriveLetter $Size"
  Set-Fact partition $Size
}
function Get-MpPreference { @{ ExclusionProcess = (Get-Fact exclusions) -split '\|' } }
function Add-MpPreference($ExclusionProcess) {
  Write-Change 'Add-MpPreference'
  Set-Fact exclusions (@(Get-Fact exclusions) + $ExclusionProcess -join '|')
}
function Add-WindowsCapability([switch]$Online, $Name) {
  Use-Stub Add-WindowsCapability
  Write-Change "Add-WindowsCapability $Name"
  (New-Service -Name sshd -BinaryPathName C:\lab\sshd.exe -StartupType Manual).Dispose()
}
# The tests start the task themselves, so that it too gets these stubs.
function Start-ScheduledTask($TaskName) {
  Use-Stub Start-ScheduledTask
  Set-Fact task-started $TaskName
  [IO.File]::AppendAllText('C:\lab\starts.log', "$TaskName`n")
}

# Pauses are cut short. A wait for something else to happen keeps its length, or a busy machine would time out.
function Start-Sleep([int]$Seconds) {
  $callers = (Get-PSCallStack).Command
  $pause = $callers[1] -eq 'Wait-Seconds' -and $callers[2] -in 'Save-Download', 'Sync-RunningService', 'Invoke-JoinLoop', 'Invoke-GuestLoop', 'Invoke-LoaderLoop', 'Assert-KubeletStays'
  [Threading.Thread]::Sleep($(if ($pause -and -not [IO.File]::Exists('C:\lab\switches\real-time')) { 20 } else { 1000 }) * $Seconds)
}

if ($env:WINEPREFIX) {
  function Get-NetFirewallRule { Get-ChildItem C:\lab\facts -Filter 'hybrid-k8s *' }
  function New-NetFirewallRule($Name) { Write-Change "New-NetFirewallRule $Name"; Set-Fact $Name '' }
  function Remove-NetFirewallRule($Name) { Write-Change "Remove-NetFirewallRule $Name"; Remove-Item "C:\lab\facts\$Name" }
  function New-ScheduledTaskAction($Execute, $Argument) { @{ Execute = $Execute; Arguments = $Argument } }
  function New-ScheduledTaskTrigger([switch]$AtStartup) { if ($AtStartup) { @{ CimClass = @{ CimClassName = 'MSFT_TaskBootTrigger' } } } }
  function New-ScheduledTaskPrincipal {}
  function New-ScheduledTaskSettingsSet($MultipleInstances) { @{ MultipleInstances = $MultipleInstances } }
  function Register-ScheduledTask($TaskName, $Action, $Trigger, $Settings) {
    # The lab reads these files while scripts run, so it must never find half of one.
    Set-Fact "new task $TaskName" (ConvertTo-Json -Depth 5 @{ TaskName = $TaskName; Actions = @($Action); Triggers = @($Trigger); Settings = $Settings })
    $new, $file = "C:\lab\facts\new task $TaskName", "C:\lab\facts\task $TaskName"
    if (Test-Path $file) {
      if ([IO.File]::ReadAllText($new) -ceq [IO.File]::ReadAllText($file)) { Remove-Item $new; return }
      Remove-Item $file
    }
    [IO.File]::Move($new, $file)
  }
  function Get-ScheduledTask($TaskName) { Get-ChildItem C:\lab\facts -Filter "task $TaskName" | ForEach-Object { ConvertFrom-Json (Get-Fact $_.Name) } }
  function Unregister-ScheduledTask($TaskName) { Remove-Item "C:\lab\facts\task $TaskName" }
  function Set-Service($Name, $StartupType) {
    Write-Change "Set-Service $Name $StartupType"
    Set-ItemProperty "HKLM:\SYSTEM\CurrentControlSet\Services\$Name" Start ([int][ServiceProcess.ServiceStartMode]$StartupType)
  }
}
if (Test-Path C:\lab\switches\fail-New-NetFirewallRule) { function New-NetFirewallRule { Use-Stub New-NetFirewallRule } }
