# Turns off the offloads with which VXLAN over vmxnet3 can carry pings and silently drop TCP. The driver decides which exist.
$keywords = '^\*(EncapsulatedPacketTaskOffload|(IP|TCP|UDP)ChecksumOffload|Lso|Uso)'
foreach ($adapter in Get-NetAdapter -Physical | Where-Object InterfaceDescription -Like 'vmxnet3*') {
  $enabled = @(Get-NetAdapterAdvancedProperty -Name $adapter.Name |
      Where-Object { $_.RegistryKeyword -match $keywords -and "$($_.RegistryValue)" -ne '0' })
  if (-not $enabled) { continue }
  Write-Log "Turning off $($enabled.RegistryKeyword -join ', ') on $($adapter.Name)"
  # By object, because a keyword's * would be a wildcard.
  try { foreach ($property in $enabled) { Set-NetAdapterAdvancedProperty -InputObject $property -RegistryValue 0 -NoRestart } }
  finally { Restart-NetAdapter -Name $adapter.Name -Confirm:$false }
}
