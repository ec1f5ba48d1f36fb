# Takes the secrets out of guestinfo, which any process here and any reader in vCenter can see.
# They pass through no command's parameters, which PowerShell's module logging would record.
$RpcTool = "$env:ProgramFiles\VMware\VMware Tools\rpctool.exe"
$SecretLine = '(?m)^hybrid-k8s-(\w+): "?([\w+/=]*)"?\n'

function ConvertFrom-Base64([string]$Text) { [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($Text)) }

function Read-GuestInfo([string]$Key) {
  $result = Invoke-Program $RpcTool "info-get guestinfo.$Key"
  # The error omits the tool's output, which may contain part of the secret value.
  if ($result.Code -ne 0) { throw "rpctool.exe cannot read guestinfo.$Key. It exited with $($result.Code)." }
  $result.Output
}

function Write-GuestInfo([string]$Key, [string]$Value) { Invoke-Checked $RpcTool "info-set guestinfo.$Key $Value" }

function Sync-Administrator([string]$Name, [Security.SecureString]$Password) {
  Write-Log "Setting up the account $Name"
  if (Get-LocalUser -Name $Name -ErrorAction SilentlyContinue) {
    Set-LocalUser -Name $Name -Password $Password -PasswordNeverExpires $true
    Enable-LocalUser -Name $Name
  } else { $null = New-LocalUser -Name $Name -Password $Password -PasswordNeverExpires -AccountNeverExpires }
  # By its SID, since the name of Administrators depends on the language.
  try { Add-LocalGroupMember -SID S-1-5-32-544 -Member $Name } catch { if ($_.FullyQualifiedErrorId -notlike 'MemberExists*') { throw } }
}

function Save-Secrets([string]$Metadata, [string]$Administrator) {
  $secrets = @{}
  foreach ($line in [regex]::Matches($Metadata, $SecretLine)) { $secrets[$line.Groups[1].Value] = ConvertFrom-Base64 $line.Groups[2].Value }
  if (-not ($secrets.token -and $secrets.password)) { throw 'guestinfo.metadata lacks the join token or the password. Replace this node.' }
  Sync-Text $Paths.JoinToken $secrets.token
  $password = [Security.SecureString]::new()
  foreach ($character in $secrets.password.ToCharArray()) { $password.AppendChar($character) }
  Invoke-Step AccountFailed { Sync-Administrator $Administrator $password }
}

# A power cycle or a change to the VM may bring the values back. Then they are only wiped again.
function Move-Secrets([string]$Administrator) {
  $metadata = ConvertFrom-Base64 (Read-GuestInfo metadata)
  $receipt = Get-StatePath secrets.stored
  if (-not (Test-Path $receipt)) {
    Save-Secrets $metadata $Administrator
    Sync-Text $receipt ''
  }
  if ($metadata -notmatch $SecretLine) { return }
  Write-VolumeCache -DriveLetter C
  # The user data may contain a mirror's signed URL. cloudbase-init decodes '---' as empty, so the encoding key can stay.
  Write-GuestInfo userdata '---'
  # The instance id stays, or cloudbase-init would take this for a new machine.
  Write-GuestInfo metadata ([Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes($metadata -replace $SecretLine)))
  Write-Log 'Wiped the secrets from guestinfo'
}
