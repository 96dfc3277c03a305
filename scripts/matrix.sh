#!/usr/bin/env bash
# Checks the cross product of types, layouts and matrix-instruction shapes on the device.
set -euo pipefail
source scripts/lib/engine.sh

case ${LEVEL:=sample} in
  sample | full) ;;
  *) die "LEVEL=$LEVEL is neither sample nor full" ;;
esac
device=$(chosen_device)
exec "$engine" matrix --device "$device" --level "$LEVEL"
