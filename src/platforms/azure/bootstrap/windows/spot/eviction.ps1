# The startup task that drains a spot node when Azure's Scheduled Events announces its eviction, and lifts its cordon when
# none is announced.
foreach ($part in 'system', 'support', 'self-drain') { . (Join-Path $PSScriptRoot "$part.ps1") }

$EventsUrl = 'http://169.254.169.254/metadata/scheduledevents?api-version=2020-07-01'

# A pod that is still running when its VM stops stays Terminating, and a StatefulSet does not replace it. So each pod must
# end this long before the eviction. The kubelet does not shorten a grace period that has begun.
$MarginSeconds = 5

# With this much time left, disruption budgets no longer count.
$LastCallSeconds = 15

# The first request turns the service on, and may take two minutes. An eviction before this boot may have left a cordon.
$Watch = @{ Patience = 150; Deadline = $null; MayBeCordoned = $true; Said = @{}; Settings = $null }

# Logs a subject's message only when it has changed, because the loop runs every second.
function Write-News([string]$Subject, [string]$Message) {
  if ($Watch.Said[$Subject] -eq $Message) { return }
  $Watch.Said[$Subject] = $Message
  # A full disk must not end the watch.
  try { Write-Log $Message } catch { $null = $_ }
}

function Invoke-Attempt([string]$Failure, [scriptblock]$Attempt) {
  try { $null = & $Attempt } catch { Write-News $Failure "$Failure $($_.Exception.GetBaseException().Message)" }
}

# When this VM's eviction may begin, or nothing if none is announced. Other VMs' events are listed too. An event that has
# already begun has no start time.
function Read-Deadline {
  $request = [Net.WebRequest]::CreateHttp($EventsUrl)
  $request.Proxy = $null
  $request.Headers['Metadata'] = 'true'
  $request.Timeout = $request.ReadWriteTimeout = $Watch.Patience * 1000
  try { $response = $request.GetResponse() } catch [Net.WebException] {
    if ($_.Exception.Response) { $_.Exception.Response.Close() }
    throw
  }
  try { $document = ConvertTo-Tree ([IO.StreamReader]::new($response.GetResponseStream()).ReadToEnd()) } finally { $response.Close() }
  if (-not (Get-Value $document DocumentIncarnation)) { throw 'Its answer is no list of events.' }
  foreach ($preempt in $document.SelectNodes("Events/item[EventType='Preempt']")) {
    if ($Watch.Settings.name -notin @(Get-Value $preempt Resources/item)) { continue }
    try { return [DateTimeOffset]::Parse((Get-Value $preempt NotBefore), [cultureinfo]::InvariantCulture).UtcDateTime }
    catch { return [DateTime]::UtcNow }
  }
}

# Returns whether the service answered. Otherwise the last deadline stands.
function Update-Deadline {
  try { $Watch.Deadline = Read-Deadline } catch {
    Write-News events "Scheduled Events does not answer, so an eviction would come without a drain. $($_.Exception.GetBaseException().Message)"
    return $false
  }
  $Watch.Patience = 3
  Write-News events $(if ($Watch.Deadline) { 'Azure is evicting this VM. Draining the node.' } else { 'Azure announces no eviction of this VM.' })
  $true
}

function Invoke-Drain($Session) {
  Invoke-Attempt 'Cannot cordon this node yet.' { Set-Cordon $Session }
  Move-Pods $Session $Watch.Deadline.AddSeconds(-$LastCallSeconds) $Watch.Deadline.AddSeconds(-$MarginSeconds)
}

function Invoke-Round {
  if (-not $Watch.Settings) { $Watch.Settings = ConvertFrom-Json (Read-Text (Join-Path $Paths.Settings settings.json)) }
  $hasAnswered = Update-Deadline
  if ($Watch.Deadline) {
    $Watch.MayBeCordoned = $true
    Invoke-Attempt 'Cannot drain this node yet.' { Invoke-Drain (Get-Session $Watch.Settings) }
  } elseif ($hasAnswered -and $Watch.MayBeCordoned -and (Test-Path $KubeletCertificate)) {
    Invoke-Attempt "Cannot check this node's cordon yet." {
      Clear-Cordon (Get-Session $Watch.Settings)
      $Watch.MayBeCordoned = $false
    }
  }
}

# Rolling back a change may delete this script, which ends the loop.
while (Test-Path -LiteralPath $PSCommandPath) {
  Invoke-Attempt 'Cannot watch for an eviction yet.' { Invoke-Round }
  Start-Sleep 1
}
exit 0
