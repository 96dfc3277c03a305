#!/usr/bin/env bash
# Checks every kernel family on the device, benchmarks an AMD GPU, and writes one file that says what
# happened.
set -euo pipefail
source scripts/lib/engine.sh

# Each kind of matrix instruction and each layout, the types that have none, and a split K.
checked=(sgemm_nn_smoke sgemm_nt_smoke sgemm_tn_splitk hgemm_tn_smoke hgemm_nn_splitk bgemm_nt_smoke
  xgemm_tt_smoke dgemm_nn_smoke igemm_tn_smoke f8gemm_tn_smoke f8ngemm_tn_smoke cgemm_nn_smoke)
timed=sgemm_nn_smoke
# The benchmarks share what is left of this many seconds.
longest=570

device=$(chosen_device)
report=$(results_folder selftest.txt "$device")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "${report%/*}"
: > "$report"
failures=()

# step TITLE COMMAND...: a step that fails does not stop the others.
step() {
  local started=$SECONDS verdict=passed
  printf '\n== %s\n' "$1" >> "$report"
  ("${@:2}") &>> "$report" || { verdict=FAILED && failures+=("$1"); }
  echo "$1: $verdict in $((SECONDS - started)) s" | tee -a "$report"
}

describe_system() {
  git describe --always --dirty 2> /dev/null
  uname -srm
  "$engine" --version && "$engine" devices
}

# tune_config FOLDER FLAG...: tunes FOLDER.yaml. Here a candidate that does not compile is a failure.
tune_config() {
  local result status=0
  result=$("$engine" tune "$1.yaml" "$1" --device "$device" --json "${@:2}") || status=$?
  echo "$result"
  [[ $status == 0 && $result != *'"failures":'[1-9]* ]]
}

# tune HEADER TARGET
tune() {
  header=boiler/$1.yml footer=footers/detected.yml EXPLORE_LEVEL=quick \
    compose_target "$2" "${device%:*}" "$work/$1-$2.yaml" && tune_config "$work/$1-$2"
}

# tune_own HEADER TYPE SPACE FLAG...: with one of the self-test's own spaces, which have their sizes.
tune_own() {
  "$engine" compose "boiler/$1.yml" "types/$2.yml" "scripts/selftest/$3.yml" footers/detected.yml \
    -o "$work/$3-$2.yaml" && tune_config "$work/$3-$2" "${@:4}"
}

# compare TITLE FOLDER: a vendor's library need not be installed, so this is only reported.
compare() {
  printf '\n== %s\n' "$1" >> "$report"
  "$engine" compare "$2" &>> "$report" || true
}

# Those of language models, in the 8-bit floats and MX formats that the GPU has instructions for.
check_amd_models() {
  local types=(bgemm-experts-gated w4gemm mxfp4gemm w8gemm-block) type
  case $("$engine" devices) in
    *gfx942*) types+=(f8ngemm-block) ;;
    *gfx950*) types+=(f8gemm-block mxf8gemm mxfp4gemm-f8) ;;
  esac
  for type in "${types[@]}"; do step "models $type" tune_own check_only "${type}_tn" models; done
}

benchmark_amd() {
  local types=(bgemm_tn hgemm_nn sgemm_nt dgemm_nn igemm_tn f8gemm_tn) i budget
  if [[ $("$engine" devices) == *gfx942* ]]; then types[-1]=f8ngemm_tn; fi
  for i in "${!types[@]}"; do
    # Comparing takes its own time, and a slow machine still gets a winner at each size.
    budget=$(((longest - SECONDS) / (${#types[@]} - i) - 15))
    step "benchmark ${types[i]}" tune_own header "${types[i]}" benchmark \
      "--budget=$((budget > 20 ? budget : 20))s"
    compare "compare ${types[i]}" "$work/benchmark-${types[i]}"
  done
}

export SOLUTION='' SOLUTION_LARGE='' SOLUTION_SKINNY=''
step system describe_system
for target in "${checked[@]}"; do step "$target" tune check_only "$target"; done
# This candidate takes only one of the four sizes, which leaves the others to the general kernel.
cat > "$work/narrow.yml" << 'END'
    - ForkParameters: [AssertFree0ElementMultiple: [256]]
      BenchmarkFinalParameters:
        - ProblemSizes:
END
SOLUTION=$work/narrow.yml step general tune check_only sgemm_tt_smoke
step wmma_matrix "$engine" matrix --device "$device"
step timing tune header $timed
compare compare "$work/header-$timed"
if [[ $device == hip:* ]]; then
  for type in hgemm_tn bgemm_nt; do step "parameters $type" tune_own check_only $type parameters; done
  check_amd_models
  benchmark_amd
fi

if ((${#failures[@]})); then
  printf '\nFAILED: %s\n' "${failures[*]}" >> "$report"
  die "the self-test failed (${failures[*]}). The file to send back is $report"
fi
printf '\nAll passed\n' >> "$report"
echo "The self-test passed. The file to send back is $report"
