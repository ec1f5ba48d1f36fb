#!/bin/bash
# What a vSphere guest does at every boot, before anything else of ours.
set -euo pipefail
# shellcheck source=../../../../bootstrap/linux/common.sh
source /opt/hybrid-k8s/common.sh

# Any process here, and any reader in vCenter, can see guestinfo. cloud-init takes "---" for no value.
wipe_user_data() {
  sync
  logged vmware-rpctool 'info-set guestinfo.userdata ---' && logged vmware-rpctool 'info-set guestinfo.userdata.encoding  '
}

# With vmxnet3's checksum offload, VXLAN carries pings and silently drops TCP.
stop_offload() {
  local device
  for device in /sys/class/net/*; do
    [[ $(ethtool --driver "${device##*/}" 2>/dev/null) == "driver: vmxnet3"* ]] || continue
    logged ethtool --offload "${device##*/}" tx-checksum-ip-generic off || return
  done
}

wipe_user_data || fail UnsupportedSystem "Cannot wipe guestinfo. The template needs open-vm-tools. $OUTPUT"
command -v ethtool >/dev/null || fail UnsupportedSystem "The template lacks ethtool. Install it there."
stop_offload || fail UnsupportedSystem "Cannot turn off checksum offload: $OUTPUT"
