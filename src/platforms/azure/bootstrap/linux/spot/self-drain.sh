# shellcheck shell=bash
# What a node does to itself through the API. It uses the kubelet's certificate, which reaches only its own Node and pods.

readonly CERTIFICATE=/var/lib/kubelet/pki/kubelet-client-current.pem
readonly NOTICE=hybrid-k8s/eviction CORDONED=hybrid-k8s/cordoned

# api METHOD PATH [OPTION...]
api() {
  curl --disable --silent --show-error --fail --noproxy '*' --max-time 4 --cacert "$SETTINGS/cluster-ca.crt" \
    --cert "$CERTIFICATE" --request "$1" "${@:3}" "https://$(setting apiHost):$(setting apiPort)/api/v1/$2"
}

read_node() { api GET "nodes/$(setting name)" | flatten; }

# patch_node NODE ANNOTATIONS SPEC. It fails if the Node has changed since it was read.
patch_node() {
  api PATCH "nodes/$(setting name)" --output /dev/null --header 'Content-Type: application/merge-patch+json' --data \
    "{\"metadata\":{\"resourceVersion\":\"$(value_at metadata.resourceVersion <<<"$1")\",\"annotations\":{$2}},\"spec\":{$3}}"
}

# A cordon that somebody else has set stays theirs.
cordon() {
  local node boot
  node=$(read_node) || return
  boot=boot-$(value_at status.nodeInfo.bootID <<<"$node")
  if [[ $(value_at spec.unschedulable <<<"$node") != true ]]; then
    patch_node "$node" "\"$NOTICE\":\"$boot\",\"$CORDONED\":\"eviction\"" '"unschedulable":true'
  elif [[ $(value_at "metadata.annotations.$NOTICE" <<<"$node") != "$boot" ]]; then
    patch_node "$node" "\"$NOTICE\":\"$boot\"" ''
  fi
}

uncordon() {
  local node
  node=$(read_node) || return
  if [[ $(value_at "metadata.annotations.$CORDONED" <<<"$node") == eviction ]]; then
    patch_node "$node" "\"$NOTICE\":null,\"$CORDONED\":null" '"unschedulable":false'
  elif [[ -n $(value_at "metadata.annotations.$NOTICE" <<<"$node") ]]; then
    patch_node "$node" "\"$NOTICE\":null" ''
  fi
}

# Prints the namespace, name and grace period of each pod that must move, and is not ending yet. As for `kubectl drain`,
# DaemonSet pods and static pods stay. So do the package's own tasks.
movable_pods() {
  api GET "pods?fieldSelector=spec.nodeName=$(setting name),status.phase!=Succeeded,status.phase!=Failed" | flatten | awk -F '\t' '
    { split($1, part, "."); pod = part[2]; field = substr($1, length("items." pod ".") + 1) }
    field == "metadata.name" { name[pod] = $2 }
    field == "metadata.namespace" { space[pod] = $2 }
    field == "spec.terminationGracePeriodSeconds" { grace[pod] = $2 }
    field == "metadata.deletionTimestamp" { stays[pod] = 1 }
    field ~ /^metadata\.ownerReferences\.[0-9]+\.kind$/ && $2 ~ /^(DaemonSet|Node)$/ { stays[pod] = 1 }
    END { for (pod in name) if (!stays[pod] && space[pod] != "hybrid-k8s") print space[pod], name[pod], grace[pod] }'
}

# evict_pod NAMESPACE NAME SECONDS, within its disruption budget
evict_pod() {
  api POST "namespaces/$1/pods/$2/eviction" --header 'Content-Type: application/json' --data \
    "{\"apiVersion\":\"policy/v1\",\"kind\":\"Eviction\",\"metadata\":{\"name\":\"$2\"},\"deleteOptions\":{\"gracePeriodSeconds\":$3}}"
}

delete_pod() { api DELETE "namespaces/$1/pods/$2?gracePeriodSeconds=$3"; }

# move_pods evict_pod|delete_pod TIME caps each grace period so that it ends by TIME. A refused pod is retried in the next loop.
move_pods() {
  local pods namespace name grace left
  pods=$(movable_pods) || return
  left=$(($2 - $(date +%s)))
  # A grace period of 0 would delete the Pod object while its containers still run.
  ((left > 0)) || left=1
  while read -r namespace name grace; do
    if [[ -n $name ]]; then "$1" "$namespace" "$name" $((grace < left ? grace : left)) &>/dev/null & fi
  done <<<"$pods"
  wait
}
