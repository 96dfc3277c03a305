#!/usr/bin/env bash
# tune.sh TARGET: joins its config and tunes it.
set -euo pipefail
source scripts/lib/engine.sh

device=$(chosen_device)
tune_target "$1" "$device"
