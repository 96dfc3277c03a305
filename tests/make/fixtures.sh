# shellcheck shell=bash disable=SC2154
# Stand-ins for programs, and small fragments as a user would add them.

# Mocks note their command lines here, each argument in angle brackets.
export calls=$scratch/calls

# mock NAME [BODY]: a program in $scratch/bin that notes its arguments, then runs BODY.
mock() {
  rm -f "$scratch/bin/$1"
  cat > "$scratch/bin/$1" << END
#!$BASH
{ printf %s $1; printf ' <%s>' "\$@"; echo; } >> "\$calls"
${2-}
END
  chmod +x "$scratch/bin/$1"
}

make_for_real() { make "GEMMTUNE=$engine" "$@"; }

# This engine composes for real, pretends to tune, and finds the device $pretend_device (cpu).
make_without_tuning() {
  # shellcheck disable=SC2016
  mock gemmtune '
    case $1 in
      compose | fragments) exec "$real_engine" "$@" ;;
      devices) device=${3:-=${pretend_device:-cpu}} && echo "${device#*=}" ;;
    esac'
  real_engine=$engine make "GEMMTUNE=$scratch/bin/gemmtune" "$@"
}

# add_problem FILE
add_problem() {
  mkdir -p "$(dirname "$1")"
  printf '          - Exact: [%s]\n' '48, 40, 1, 32' '33, 17, 2, 9' > "$1"
}

# add_space FILE: as a Tensile user would write it.
add_space() {
  mkdir -p "$(dirname "$1")"
  cat > "$1" << END
    - # ${1//[^a-z0-9_\/]/}
      BenchmarkCommonParameters:
        - KernelLanguage: [Assembly]
      ForkParameters:
        - ThreadTile: [[4, 4], [8, 4]]
        - WorkGroup: [[8, 8, 1]]
        - DepthU: [8]
      BenchmarkFinalParameters:
        - ProblemSizes:
END
}

shipped_targets() { sed -nE 's/^(\w\S*) .*/\1/p' scripts/shipped-targets.mk; }

# sampled [STEP]: keeps every line of its input, or under EXHAUSTIVE=0 one in STEP, or else in 47.
sampled() { if [[ ${GEMMTUNE_TEST_EXHAUSTIVE-} == no ]]; then sed -n "1~${1-47}p"; else cat; fi; }

needs_reference() {
  [[ -d ${GEMMTUNE_REFERENCE-}/corpus ]] || skip "GEMMTUNE_REFERENCE names no reference material"
}
