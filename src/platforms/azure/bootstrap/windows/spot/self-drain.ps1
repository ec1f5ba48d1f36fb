# What a node does to itself through the API. It uses the kubelet's certificate, which reaches only its own Node and pods.
Add-Type -AssemblyName System.Runtime.Serialization

$KubeletCertificate = Join-Path $Paths.KubeletCertificates kubelet-client-current.pem
$NoticeKey = 'hybrid-k8s/eviction'
$CordonedKey = 'hybrid-k8s/cordoned'

# As XML. ConvertFrom-Json refuses keys that differ only in case, such as a pod's http_proxy and HTTP_PROXY.
function ConvertTo-Tree([string]$Json) {
  $reader = [Runtime.Serialization.Json.JsonReaderWriterFactory]::CreateJsonReader(
    [Text.Encoding]::UTF8.GetBytes($Json), [Xml.XmlDictionaryReaderQuotas]::Max)
  $document = [Xml.XmlDocument]::new()
  try { $document.Load($reader) } finally { $reader.Close() }
  , $document.DocumentElement
}

function Get-Value($Tree, [string]$XPath) { foreach ($found in $Tree.SelectNodes($XPath)) { $found.InnerText } }

function Get-Annotation($Node, [string]$Key) { Get-Value $Node "metadata/annotations/*[@item='$Key']" }

function Read-Pem([string]$Text, [string]$Label) {
  foreach ($block in [regex]::Matches($Text, "-BEGIN $Label-+([^-]+)")) { , [Convert]::FromBase64String($block.Groups[1].Value) }
}

# .NET Framework reads no PEM keys. The kubelet's is always on the curve P-256, whose DER has each part in a fixed place.
function Import-KubeletCertificate([string]$Text) {
  $der = @(Read-Pem $Text 'EC PRIVATE KEY')[0]
  if ($der.Length -ne 121) { throw "The kubelet's key is not on the curve P-256." }
  $point = New-Object Security.Cryptography.ECPoint
  $point.X = [byte[]]$der[57..88]
  $point.Y = [byte[]]$der[89..120]
  $parameters = New-Object Security.Cryptography.ECParameters
  $parameters.Curve = [Security.Cryptography.ECCurve+NamedCurves]::nistP256
  $parameters.D = [byte[]]$der[7..38]
  $parameters.Q = $point
  $key = [Security.Cryptography.ECDsa]::Create([Security.Cryptography.ECParameters]$parameters)
  try {
    $public = [Security.Cryptography.X509Certificates.X509Certificate2]::new([byte[]]@(Read-Pem $Text CERTIFICATE)[0])
    $paired = [Security.Cryptography.X509Certificates.ECDsaCertificateExtensions]::CopyWithPrivateKey($public, $key)
    # Windows' TLS cannot use a key that is only in memory. An import stores it, until the certificate is disposed of.
    $password = "$([guid]::NewGuid())"
    [Security.Cryptography.X509Certificates.X509Certificate2]::new($paired.Export('Pkcs12', $password), $password)
  } finally { $key.Dispose() }
}

# What the functions below need. The certificate is kept until the kubelet renews it, since .NET goes on using its key.
$Imported = @{ Text = $null; Certificate = $null }
function Get-Session($Settings) {
  $text = [IO.File]::ReadAllText($KubeletCertificate)
  if ($text -cne $Imported.Text) {
    $certificate = Import-KubeletCertificate $text
    if ($Imported.Certificate) { $Imported.Certificate.Dispose() }
    $Imported.Text, $Imported.Certificate = $text, $certificate
  }
  $authorities = foreach ($der in Read-Pem (Read-Text (Join-Path $Paths.Settings cluster-ca.crt)) CERTIFICATE) {
    [Security.Cryptography.X509Certificates.X509Certificate2]::new([byte[]]$der)
  }
  @{ Name = $Settings.name; Server = $Settings.apiServer; Authorities = $authorities; Certificate = $Imported.Certificate }
}

# Over a bare stream, for the reasons that Invoke-Api gives.
function Invoke-AsNode($Session, [string]$Request, [string]$Header = 'Accept: application/json', [string]$Body, $Protocol = 'Tls12') {
  $lines = "$Request HTTP/1.1", "Host: $($Session.Server)", $Header, "Content-Length: $($Body.Length)", 'Connection: close', '', $Body
  $address, $port = $Session.Server -split ':'
  $client = [Net.Sockets.TcpClient]::new()
  try {
    $client.SendTimeout = $client.ReceiveTimeout = 4000
    if (-not $client.ConnectAsync($address, [int]$port).Wait(4000)) { throw "$($Session.Server) does not answer." }
    $tls = [Net.Security.SslStream]::new($client.GetStream(), $false, {
        if ((Test-Name $args[1] $address) -and (Test-Issuer $args[1] $Session.Authorities)) { return $true }
        throw "The server has no valid certificate for $address from the cluster's CA."
      }, { $Session.Certificate })
    $certificates = [Security.Cryptography.X509Certificates.X509Certificate2Collection]::new($Session.Certificate)
    try { $tls.AuthenticateAsClient($address, $certificates, $Protocol, $false) } catch {
      if ($Protocol -ne 'Tls12' -or $_.Exception.GetBaseException().Message -like '*no valid certificate*') { throw }
      return Invoke-AsNode $Session $Request $Header $Body Tls13
    }
    $tls.Write([Text.Encoding]::ASCII.GetBytes($lines -join "`r`n"))
    Read-Answer ([IO.StreamReader]::new($tls, [Text.Encoding]::GetEncoding(28591)).ReadToEnd())
  } finally { $client.Close() }
}

function Read-Node($Session) { ConvertTo-Tree (Invoke-AsNode $Session "GET /api/v1/nodes/$($Session.Name)") }

# It fails if the Node has changed since it was read.
function Update-Node($Session, $Node, [hashtable]$Annotations, [hashtable]$Spec = @{}) {
  $patch = @{ metadata = @{ resourceVersion = Get-Value $Node metadata/resourceVersion; annotations = $Annotations }; spec = $Spec }
  $null = Invoke-AsNode $Session "PATCH /api/v1/nodes/$($Session.Name)" 'Content-Type: application/merge-patch+json' (ConvertTo-Json -Compress -Depth 3 $patch)
}

# A cordon that somebody else has set stays theirs.
function Set-Cordon($Session) {
  $node = Read-Node $Session
  $boot = "boot-$(Get-Value $node status/nodeInfo/bootID)"
  if ((Get-Value $node spec/unschedulable) -ne 'true') {
    Update-Node $Session $node @{ $NoticeKey = $boot; $CordonedKey = 'eviction' } @{ unschedulable = $true }
  } elseif ((Get-Annotation $node $NoticeKey) -ne $boot) { Update-Node $Session $node @{ $NoticeKey = $boot } }
}

function Clear-Cordon($Session) {
  $node = Read-Node $Session
  if ((Get-Annotation $node $CordonedKey) -eq 'eviction') {
    Update-Node $Session $node @{ $NoticeKey = $null; $CordonedKey = $null } @{ unschedulable = $false }
  } elseif (Get-Annotation $node $NoticeKey) { Update-Node $Session $node @{ $NoticeKey = $null } }
}

# The pods that must move and are not terminating yet. As for `kubectl drain`, DaemonSet pods and static pods stay. So do the package's own tasks.
function Get-MovablePods($Session) {
  $request = "GET /api/v1/pods?fieldSelector=spec.nodeName=$($Session.Name),status.phase!=Succeeded,status.phase!=Failed"
  $stays = "namespace='hybrid-k8s' or deletionTimestamp or ownerReferences/item[kind='DaemonSet' or kind='Node']"
  foreach ($pod in (ConvertTo-Tree (Invoke-AsNode $Session $request)).SelectNodes("items/item[not(metadata[$stays])]")) {
    $name = Get-Value $pod metadata/name
    $path = "/api/v1/namespaces/$(Get-Value $pod metadata/namespace)/pods/$name"
    @{ Name = $name; Path = $path; Grace = [long](Get-Value $pod spec/terminationGracePeriodSeconds) }
  }
}

# Caps each grace period to end by $End, and respects disruption budgets until $LastCall. A refused pod is retried in the next loop.
function Move-Pods($Session, [DateTime]$LastCall, [DateTime]$End) {
  foreach ($pod in Get-MovablePods $Session) {
    # A grace period of 0 would delete the Pod object while its containers still run.
    $left = [Math]::Max(1L, [long]($End - [DateTime]::UtcNow).TotalSeconds)
    $grace = [Math]::Min($pod.Grace, $left)
    $eviction = '{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"' + $pod.Name + '"},"deleteOptions":{"gracePeriodSeconds":' + $grace + '}}'
    try {
      $null = if ([DateTime]::UtcNow -lt $LastCall) { Invoke-AsNode $Session "POST $($pod.Path)/eviction" 'Content-Type: application/json' $eviction }
      else { Invoke-AsNode $Session "DELETE $($pod.Path)?gracePeriodSeconds=$grace" }
    } catch { $null = $_ }
  }
}
