# All that the Run Command does. It runs again at every `pulumi up` until the node has joined.
. (Join-Path $PSScriptRoot system.ps1)

try {
  Invoke-Step UnsupportedSystem { Assert-System (Read-Boot).windows }
  Invoke-Step TaskFailed { Register-StartupTask $LoaderTask loader.ps1 IgnoreNew }
  $restart = Invoke-Step FeatureFailed {
    # An earlier run's restart must not cut this one short.
    if ((Get-ContainersState) -eq 'InstallPending') { $null = Invoke-Program shutdown.exe '/a' }
    Install-ContainersFeature
  }
  # The launcher has put the custom data's scripts over the fetched ones, which may be newer.
  Sync-Text (Get-StatePath prepared) ''
  # The delay lets Azure collect this command's result.
  if ($restart) { Invoke-Step FeatureFailed { Restart-Windows 60 } }
  else {
    Invoke-Step TaskFailed {
      # A join has made way for this command.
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
