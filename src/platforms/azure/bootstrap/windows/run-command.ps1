# All that the Run Command does. It runs again at every `pulumi up` until the node has joined.
. (Join-Path $PSScriptRoot system.ps1)

try {
  Invoke-Step UnsupportedSystem { Assert-System (Read-Boot).windows }
  Invoke-Step TaskFailed { Register-StartupTask $LoaderTask loader.ps1 IgnoreNew }
  $restart = Invoke-Step FeatureFailed {
    # Cancels a restart that an earlier run has scheduled, which would interrupt this run.
    if ((Get-ContainersState) -eq 'InstallPending') { $null = Invoke-Program shutdown.exe '/a' }
    Install-ContainersFeature
  }
  # The launcher has overwritten the fetched scripts with the custom data's, which may be older. So setup must run again.
  Sync-Text (Get-StatePath prepared) ''
  # The delay lets Azure collect this command's result.
  if ($restart) { Invoke-Step FeatureFailed { Restart-Windows 60 } }
  else {
    Invoke-Step TaskFailed {
      # The join task exits when it sees a new setup command, so it is started again here.
      if (Get-ScheduledTask -TaskName $TaskName -ErrorAction SilentlyContinue) { Start-ScheduledTask -TaskName $TaskName }
      Start-ScheduledTask -TaskName $LoaderTask
    }
  }
} catch {
  $failure = Write-Failure $_
  [Console]::Error.WriteLine($failure.Line)
  exit $failure.Code
}
Write-Host 'The node fetches its setup once its token is active.'
exit 0
