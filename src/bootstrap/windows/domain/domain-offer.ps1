# Gets the joining account from the node's setup Secret. It stays in memory, and reaches no cmdlet as text, which
# PowerShell's module logging would record. Pulumi's side is in lifecycle/domain-offer.ts.
function Read-Offer {
  $offer = @{}
  foreach ($key in [regex]::Matches((Invoke-Api GET (Read-Boot).setupPath), '"domain-(\w+)": ?"(.*?)"')) {
    $offer[$key.Groups[1].Value] = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($key.Groups[2].Value))
  }
  $offer
}

function Send-Progress([string]$Word, [string]$OfferId) {
  $null = Invoke-Api POST /api/v1/namespaces/hybrid-k8s/events (ConvertTo-Json -Compress @{
      metadata = @{ generateName = 'domain-' }; type = 'Normal'; reason = 'DomainJoin'; message = "$Word $OfferId"
      involvedObject = @{ kind = 'Node'; namespace = 'hybrid-k8s'; name = (Read-Boot).name }
    })
}

function Wait-Offer($Domain) {
  $asked = $null
  Write-Log 'Waiting for the account that joins the domain'
  while ($true) {
    try {
      $offer = Read-Offer
      # An offer for other settings is for the task that the loader is about to start.
      if ($offer.settings -eq $Domain.digest) {
        if ($offer.password) {
          $password = [Security.SecureString]::new()
          foreach ($character in $offer.password.ToCharArray()) { $password.AppendChar($character) }
          return @{ Id = $offer.id; ProviderId = $offer.provider; Account = [pscredential]::new($offer.username, $password) }
        }
        if ($offer.id -ne $asked) { Send-Progress ready $offer.id; $asked = $offer.id }
      }
    } catch { $null = $_ }
    Wait-Seconds 3
  }
}
