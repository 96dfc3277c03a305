#!/usr/bin/env bash
# on_gpu.sh BINARIES OUT [STEP...]: runs real frameworks under the cuBLAS shim, on an NVIDIA GPU.
#
# BINARIES holds gemmtune and the shims. All that is printed, and much more, is in OUT/gpu-shims.log.
# A step is `frameworks`, `operators` (which needs a Hopper GPU), `invariance`, or a program of
# benchmarks/gpu_programs.py, with `+tf32x3` after it to allow that. By default they are
# `frameworks bert`. BUDGET is the seconds of each tuning, and LAYERS and ROUNDS go to the benchmark.
# A failure stops nothing, and makes the status 1.
set -u

here=$(dirname "$(realpath "$0")")
gemmtune=$(realpath "$1")/gemmtune
mkdir -p "$2"
log=$(realpath "$2")/gpu-shims.log
shift 2
(($# > 0)) || set -- frameworks bert
budget=${BUDGET:-25}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work" || exit
export PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1 OMP_NUM_THREADS=2
export XLA_PYTHON_CLIENT_PREALLOCATE=false TORCHINDUCTOR_COMPILE_THREADS=1
status=0

say() { echo "$*" | tee -a "$log"; }

fail() {
  say "FAIL $*"
  status=1
}

# attempt NAME SECONDS COMMAND...: leaves the files NAME.out and NAME.status.
attempt() {
  local name=$1 seconds=$2 start=$SECONDS
  shift 2
  timeout --kill-after 2 "$seconds" "$@" > "$name.out" 2>&1
  echo "$? $((SECONDS - start))" > "$name.status"
}

# report NAME LINES [PATTERN]: shows the last lines of the output, or of those that match.
report() {
  local code seconds
  read -r code seconds < "$1.status"
  say "== $1: status $code after $seconds s"
  cat "$1.out" >> "$log"
  if ((code != 0)); then
    status=1
    { grep -A5 '^FAIL' "$1.out" | head -n 14; tail -n 5 "$1.out"; } | cut -c -160
  fi
  grep -E "${3:-.}" "$1.out" | tail -n "$2" | cut -c -180 | tr -s ' '
}

# require_served NAME PATTERN: its calls were served, but for those whose reasons match.
require_served() {
  grep -q ' served$' "$1.out" || fail "$1: no call was served"
  if grep 'passed on: ' "$1.out" | grep -qvE "$2"; then fail "$1: other calls were passed on"; fi
}

digests_in() { grep -o '^ok .*' "$1.out"; }

tests=$here/frameworks
running=("$gemmtune" run --library all.gtlib --stats --)
serving=(env GEMMTUNE_SERVE=all "${running[@]}")

# make_library TABLE: tunes its calls into the folder `tuned`, and packs all.gtlib.
make_library() {
  rm -rf all.yaml all.gtlib kernels tuned
  attempt import 10 "$gemmtune" import "$1" --level quick -o all.yaml
  # A search compiles one type at a time, and this all at once.
  attempt compile 25 "$gemmtune" compile all.yaml -o kernels --arch \
    "sm_$(nvidia-smi -i 0 --query-gpu=compute_cap --format=csv,noheader | tr -d .)"
  attempt tune $((budget + 10)) "$gemmtune" tune all.yaml tuned --budget "${budget}s"
  attempt library 15 "$gemmtune" library tuned -o all.gtlib
}

frameworks() {
  local name
  local jax=(env XLA_FLAGS=--xla_gpu_enable_triton_gemm=false python3 "$tests/with_jax.py")
  # These also bring the frameworks' files into memory.
  attempt torch-stock 45 python3 "$tests/with_torch.py" &
  attempt cupy-stock 45 python3 "$tests/with_cupy.py" &
  attempt jax-stock 45 "${jax[@]}" &
  attempt c-build 20 nvcc -Wno-deprecated-gpu-targets -Xcompiler -O2 "$tests/with_c.c" -lcublas \
    -Xlinker -rpath="$(dirname "$(command -v nvcc)")/../lib64" -o with_c &
  make_library "$tests/types.csv"
  wait

  attempt torch 25 "${serving[@]}" python3 "$tests/with_torch.py" &
  # By default only the tuned sizes are taken, and by no kernel that adds atomically.
  for name in torch-first torch-second; do
    attempt "$name" 25 "${running[@]}" python3 "$tests/with_torch.py" &
  done
  attempt torch-compile 90 "${serving[@]}" python3 "$tests/with_torch.py" compile &
  attempt cupy 25 "${serving[@]}" python3 "$tests/with_cupy.py" &
  attempt jax 25 "${serving[@]}" "${jax[@]}" &
  attempt c 25 "${serving[@]}" ./with_c &
  attempt c-stock 25 ./with_c &
  wait

  for name in import compile tune library c-build {torch,cupy,jax,c}-stock torch-{first,second}; do
    report "$name" 2 '^notice|^gemmtune|^ok TF32|checks pass|math mode'
  done
  for name in torch torch-compile cupy jax c; do
    report "$name" 10 '^ok TF32|checks pass|^gemmtune|passed on: '
  done
  for name in torch torch-compile cupy jax; do require_served "$name" 'is empty'; done
  require_served torch-first .
  require_served c 'on the GPU|in a graph|CUDA context'
  diff <(digests_in torch-first) <(digests_in torch-second) ||
    fail 'the bits differ from run to run'
}

# The host's time for a call: stock, passed on, and served.
time_operator_calls() (
  program=$here/../../benchmarks/torch_overhead.py
  attempt host-stock 12 python3 "$program" cuda &
  attempt host-passed-on 12 "$gemmtune" run --library all.gtlib -- python3 "$program" cuda &
  GEMMTUNE_SERVE=all attempt host-served 12 \
    "$gemmtune" run --library all.gtlib -- python3 "$program" cuda &
  wait
)

# PyTorch's own kernels are stood in for, are compared with, and are replayed for verdicts.
operators() {
  local checks=(python3 "$tests/with_operators.py") name kind
  attempt operators-stock 45 "${checks[@]}" &
  local stock=$!
  make_library "$tests/operators.csv"
  for name in import compile tune library; do report "$name" 2 '^notice|^gemmtune'; done

  attempt operators-compile 45 "${serving[@]}" "${checks[@]}" compile &
  attempt operators 25 "${serving[@]}" "${checks[@]}"
  wait "$stock"
  for name in operators{-stock,}; do report "$name" 5 'checks pass|^gemmtune|passed on: '; done
  # The first call of autograd's thread may come before that has a context.
  require_served operators 'inner K tiles|no CUDA context'
  for kind in {TN,NN}' ragged_n' 'NT ragged_k' zero_offset vector{,+ragged_n} blocks_b_1x128; do
    grep -F -- "$kind " operators.out | grep -q ' served$' || fail "operators: no $kind was served"
  done

  attempt operators-compare 20 "$gemmtune" compare tuned --peer torch
  report operators-compare 14
  ! grep -q 'left out' operators-compare.out || fail "PyTorch's kernels failed our check"

  attempt operators-optimize $((budget + 15)) \
    "$gemmtune" optimize -o operators.gtlib --budget "${budget}s" -- "${checks[@]}" calls
  report operators-optimize 12
  grep -qE 'ragged.* (served$|ours is)' operators-optimize.out || fail 'experts got no verdict'
  ! grep -q 'cannot be timed' operators-optimize.out || fail 'a call could not be replayed'

  wait
  report operators-compile 4 'checks pass|^gemmtune|passed on: '
  require_served operators-compile 'no CUDA context'

  attempt operators-run 12 "$gemmtune" run --library operators.gtlib --stats -- "${checks[@]}" calls &
  time_operator_calls
  wait
  for name in operators-run host-{stock,passed-on,served}; do report "$name" 6; done
  [[ $(grep -c ' served$' operators-run.out) == "$(grep -c ' served$' operators-optimize.out)" ]] ||
    fail 'run does not serve the calls that won'
}

invariance() {
  local checks=(python3 "$tests/with_invariance.py")
  attempt invariance-optimize $((budget + 45)) "$gemmtune" optimize -o invariant.gtlib \
    --budget "${budget}s" --batch-invariant -- "${checks[@]}" record
  report invariance-optimize 5
  attempt invariance 45 "$gemmtune" run --library invariant.gtlib --stats -- "${checks[@]}"
  report invariance 6 '^ok|checks pass|^gemmtune|passed on: '
  require_served invariance 'is empty'
}

benchmark() {
  local program=${1%+tf32x3} flags=()
  [[ $1 == "$program" ]] || flags=(--allow tf32x3)
  local command=(python3 "$here/../../benchmarks/gpu_programs.py" "$program")
  [[ -z ${LAYERS:-} ]] || command+=(--layers "$LAYERS")
  attempt "$1-optimize" $((budget + 30)) \
    "$gemmtune" optimize -o "$1.gtlib" --budget "${budget}s" "${flags[@]}" -- "${command[@]}"
  report "$1-optimize" 18
  attempt "$1-run" $((budget + 15)) "${command[@]}" --rounds "${ROUNDS:-7}" \
    --against "$(printf %q "$gemmtune") run --library $1.gtlib --"
  report "$1-run" 10
}

for step in "$@"; do
  case $step in
    frameworks) frameworks ;;
    operators) operators ;;
    invariance) invariance ;;
    *) benchmark "$step" ;;
  esac
done
say "== the GPU shims: status $status after $SECONDS s"
exit "$status"
