# All that cloudbase-init runs, since it runs nothing twice. The task can retry, and outlives a restart.
. (Join-Path $PSScriptRoot system.ps1)

try {
  Invoke-Step TaskFailed {
    Register-StartupTask hybrid-k8s-guest guest.ps1 IgnoreNew
    Start-ScheduledTask -TaskName hybrid-k8s-guest
  }
} catch { exit (Write-Failure $_).Code }
exit 0
