# shellcheck shell=bash
# `succeeds` and `fails` run a command and keep all that it printed for `says` and `never_says`.

output=

fail() {
  printf 'FAILED: %s\nThe last output was:\n%s\n' "$*" "$output"
  exit 1
}

skip() {
  echo "SKIPPED: $*"
  exit 77
}

succeeds() { output=$("$@" 2>&1 < /dev/null) || fail "this failed: $*"; }

fails() { ! output=$("$@" 2>&1 < /dev/null) || fail "this succeeded: $*"; }

says() { [[ $output == *"$1"* ]] || fail "the output lacks '$1'"; }

never_says() { [[ $output != *"$1"* ]] || fail "the output has '$1'"; }

equal() { [[ $1 == "$2" ]] || fail "'$1' is not '$2'"; }

exists() { [[ -e $1 ]] || fail "$1 does not exist"; }

is_absent() { [[ ! -e $1 ]] || fail "$1 exists"; }

holds() { grep -qF -- "$2" "$1" || fail "$1 lacks '$2': $(cat "$1")"; }

lacks() { ! grep -qsF -- "$2" "$1" || fail "$1 has '$2': $(cat "$1")"; }

# is_joined_from CONFIG FRAGMENT...
is_joined_from() { cat "${@:2}" | cmp -s - "$1" || fail "$1 is not ${*:2}"; }

# has_logic RESULTS_FOLDER
has_logic() {
  local files=("$1"/3_LibraryLogic/*.yaml)
  [[ -s ${files[0]} ]] || fail "$1 holds no logic"
}
