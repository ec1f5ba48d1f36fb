# The node's name and address.
$TcpipKey = 'HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Services\Tcpip\Parameters'

function Get-TcpipValue([string]$Name) { "$([Microsoft.Win32.Registry]::GetValue($TcpipKey, $Name, ''))" }

# The cloud provider finds a new node by the host name that VMware Tools reports, which must have no DNS suffix.
# Joining a domain adds a suffix, so domain members register with their provider id instead.
# Returns whether Windows must restart first: the registry's 'NV' (pending) names take effect at boot.
function Sync-ComputerName([string]$Name) {
  $now = "$(Get-TcpipValue Hostname).$(Get-TcpipValue Domain)".TrimEnd('.')
  if ($now -ceq $Name -or (Test-Path (Get-StatePath domain.*))) { return $false }
  if (Test-Path (Get-StatePath renamed)) {
    throw "The computer is still $now, not $Name, after a restart. The template must not set a domain or a name."
  }
  Write-Log "Renaming $now to $Name"
  # It refuses a name that differs only in case.
  if ($Name -notin (Get-TcpipValue Hostname), (Get-TcpipValue 'NV Hostname')) { Rename-Computer -NewName $Name -Force -WarningAction SilentlyContinue }
  [Microsoft.Win32.Registry]::SetValue($TcpipKey, 'NV Hostname', $Name)
  foreach ($value in 'NV Domain', 'Domain') { [Microsoft.Win32.Registry]::SetValue($TcpipKey, $value, '') }
  $true
}

# Only once: the pod network later moves the address to a virtual switch.
function Initialize-Address($Guest) {
  $receipt = Get-StatePath address.set
  if (Test-Path $receipt) { return }
  $adapters = @(Get-NetAdapter -Physical)
  if ($adapters.Count -ne 1) { throw "Windows sees $($adapters.Count) network adapters. The template needs one, and its driver from VMware Tools." }
  $index = $adapters[0].InterfaceIndex
  if ($Guest.address) {
    Write-Log "Setting the address $($Guest.address)/$($Guest.prefixLength)"
    Set-NetIPInterface -InterfaceIndex $index -AddressFamily IPv4 -Dhcp Disabled
    # Each fails when there is nothing to remove.
    Remove-NetRoute -InterfaceIndex $index -DestinationPrefix 0.0.0.0/0 -Confirm:$false -ErrorAction SilentlyContinue
    Remove-NetIPAddress -InterfaceIndex $index -AddressFamily IPv4 -Confirm:$false -ErrorAction SilentlyContinue
    $route = if ($Guest.gateway) { @{ DefaultGateway = $Guest.gateway } } else { @{} }
    $null = New-NetIPAddress -InterfaceIndex $index -IPAddress $Guest.address -PrefixLength $Guest.prefixLength @route
  } else { Set-NetIPInterface -InterfaceIndex $index -AddressFamily IPv4 -Dhcp Enabled }
  if ($Guest.dnsServers) { Set-DnsClientServerAddress -InterfaceIndex $index -ServerAddresses $Guest.dnsServers }
  else { Set-DnsClientServerAddress -InterfaceIndex $index -ResetServerAddresses }
  if ($Guest.searchDomains) { Set-DnsClientGlobalSetting -SuffixSearchList $Guest.searchDomains }
  Sync-Text $receipt ''
}
