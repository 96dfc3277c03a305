#!/usr/bin/env bash
# tune.sh TARGET: joins its config and tunes it.
set -euo pipefail
source scripts/lib/engine.sh

device=$(chosen_device)
compose_target "$1" "${device%:*}"

flags=(--device "$device")
if [[ $fresh == yes ]]; then flags+=(--fresh); fi
# The engine takes this shell's place, so that a signal from make reaches it.
exec "$engine" tune "$1.yaml" "$(results_folder "$1" "$device")" "${flags[@]}"
