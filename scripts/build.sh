#!/usr/bin/env bash
# Builds build/gemmtune, unless GEMMTUNE names another engine.
set -euo pipefail
source scripts/lib/cmake.sh

if [[ $GEMMTUNE ]]; then exit; fi
install_build_packages "$install"
if [[ $DEVICE != cpu ]]; then
  install_cuda_packages "$install"
  install_hip_packages "$install"
fi
lock_build
# shellcheck disable=SC2119
is_configured || configure
build gemmtune
