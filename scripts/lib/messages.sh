# shellcheck shell=bash
# Progress and notices go to standard error, as the engine's do.

say() { printf '%s\n' "$*" >&2; }

notice() { say "notice: $*"; }

die() {
  say "error: $*"
  exit 2
}
