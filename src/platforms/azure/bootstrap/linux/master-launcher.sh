# shellcheck shell=bash disable=SC2154
# A master's addition to the launcher. Moves the protected parameters from the environment into files.
store_secrets() {
  [[ -z ${SECRET_SETTINGS:-} ]] || (umask 077 && unpack <<<"$SECRET_SETTINGS")
  unset SECRET_SETTINGS
  for name in {CA,FRONT_PROXY_CA,ETCD_CA}_{CRT,KEY} SA_{PUB,KEY} ENCRYPTION_YAML; do
    content=${!name:-}
    unset "$name"
    name=$(sed -E 's/_([A-Z]+)$/.\1/' <<<"$name" | tr 'A-Z_' 'a-z-')
    [[ -z $content ]] || (umask 077 && base64 -d <<<"$content" >"$folder/secrets/$name")
  done
}
