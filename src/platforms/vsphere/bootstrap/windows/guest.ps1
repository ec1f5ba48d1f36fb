# The task that does on vSphere, at every boot, what a cloud's agent would. It tries until it succeeds.
foreach ($part in 'system', 'guestinfo', 'identity') { . (Join-Path $PSScriptRoot "$part.ps1") }

function Initialize-Guest {
  $boot = Read-Boot
  # Both run even if one fails: the network is needed to report a failure, and the account to sign in and investigate it.
  try { Invoke-Step GuestInfoFailed { Move-Secrets $boot.guest.administrator } }
  finally { Invoke-Step NetworkFailed { Initialize-Address $boot.guest } }
  if (Test-Path (Get-StatePath joined)) { return Invoke-Step NetworkFailed { & (Join-Path $PSScriptRoot offloads.ps1) } }

  # One restart covers the Containers feature and the rename. It comes before setup, so the node registers under its own name.
  Invoke-Step UnsupportedSystem { Assert-System $boot.windows }
  $forFeature = Invoke-Step FeatureFailed { Install-ContainersFeature }
  $forName = Invoke-Step RenameFailed { Sync-ComputerName $boot.name }
  if (-not ($forFeature -or $forName)) {
    return Invoke-Step TaskFailed { Register-StartupTask $LoaderTask loader.ps1 IgnoreNew; Start-ScheduledTask -TaskName $LoaderTask }
  }
  Restart-Windows 10
  if ($forName) { Sync-Text (Get-StatePath renamed) '' }
}

function Invoke-GuestLoop {
  while ($true) {
    try { return Initialize-Guest } catch { $null = Write-Failure $_ }
    Wait-Seconds 15
  }
}

Invoke-GuestLoop
exit 0
