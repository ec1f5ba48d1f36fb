#!/bin/bash
# Drains a spot node when Azure's Scheduled Events announces its eviction, and lifts its cordon when none is announced.
set -uo pipefail
# shellcheck source=../../../../../bootstrap/linux/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh"
source "${BASH_SOURCE[0]%/*}/json.sh"
source "${BASH_SOURCE[0]%/*}/self-drain.sh"

readonly EVENTS='http://169.254.169.254/metadata/scheduledevents?api-version=2020-07-01'

# A pod that is still running when its VM stops stays Terminating, and a StatefulSet does not replace it. So each pod must
# end this long before the eviction. The kubelet does not shorten a grace period that has begun.
readonly MARGIN_SECONDS=5

# With this much time left, disruption budgets no longer count.
readonly LAST_CALL_SECONDS=15

# Prints when this VM's eviction may begin, in seconds since 1970, or nothing if none is announced. Other VMs' events
# are listed too. An event that has already begun has no start time.
read_deadline() {
  local events when
  events=$(curl --disable --silent --show-error --fail --noproxy '*' --connect-timeout 5 --max-time "$1" \
    --header Metadata:true "$EVENTS" | flatten) || return
  [[ -n $(value_at DocumentIncarnation <<<"$events") ]] || { echo "Its answer is no list of events." >&2; return 1; }
  when=$(awk -F '\t' -v name="$(setting name)" '
    { split($1, part, "."); event = part[2] }
    part[3] == "EventType" && $2 == "Preempt" { preempts[event] = 1 }
    part[3] == "Resources" && tolower($2) == name { ours[event] = 1 }
    part[3] == "NotBefore" { time[event] = $2 }
    END { for (event in preempts) if (ours[event]) { print (time[event] == "" ? "now" : time[event]); exit } }' <<<"$events")
  [[ -z $when ]] || date --date "$when" +%s 2>/dev/null || date +%s
}

# Logs a subject's message only when it has changed, because the loop runs every second.
declare -A said=()
say() {
  [[ ${said[$1]:-} == "$2" ]] || log "$2"
  said[$1]=$2
}

drain() {
  local cause how=evict_pod
  cause=$(cordon 2>&1) || say cordon "Cannot cordon this node yet. $cause"
  (($1 - $(date +%s) > LAST_CALL_SECONDS)) || how=delete_pod
  cause=$(move_pods "$how" $(($1 - MARGIN_SECONDS)) 2>&1) || say pods "Cannot list this node's pods yet. $cause"
}

# The first request turns the service on, and may take two minutes.
patience=150
deadline=''
# An eviction before this boot may have left a cordon.
may_be_cordoned=true
# Rolling back a change may delete this script, which ends the loop.
while [[ -e ${BASH_SOURCE[0]} ]]; do
  if answer=$(read_deadline "$patience" 2>&1); then
    patience=3 deadline=$answer
    if [[ -n $deadline ]]; then
      say events "Azure is evicting this VM. Draining the node."
    else
      say events "Azure announces no eviction of this VM."
      if $may_be_cordoned && [[ -e $CERTIFICATE ]]; then
        if cause=$(uncordon 2>&1); then may_be_cordoned=false; else say cordon "Cannot check this node's cordon yet. $cause"; fi
      fi
    fi
  else
    say events "Scheduled Events does not answer, so an eviction would come without a drain. ${answer/ after [0-9]* m*/}"
  fi
  if [[ -n $deadline ]]; then
    may_be_cordoned=true
    drain "$deadline"
  fi
  sleep 1
done
