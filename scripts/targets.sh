#!/usr/bin/env bash
# targets.sh [--shipped]: prints every target, and keeps the lists that zsh completes from.
set -euo pipefail
source scripts/lib/targets.sh

# A user's own targets go into a list that git ignores. --shipped rewrites the committed one.
shipped_list=scripts/shipped-targets.mk
local_list=.local-targets.mk

# One rule for all the names: zsh takes seconds to read a rule for each.
completion_list() {
  echo "# Target names for zsh's completion. Written by scripts/targets.sh; do not edit."
  for target in $1; do echo "$target $target.yaml \\"; done
  echo ':'
}

holds() { [[ -f $1 && $(< "$1") == "$2" ]]; }

targets=$(all_targets)
echo "$targets"

list=$(completion_list "$targets")
if [[ ${1-} == --shipped ]]; then echo "$list" > $shipped_list; fi
if [[ ! -w . ]]; then
  exit
elif holds $shipped_list "$list"; then
  rm -f $local_list
elif ! holds $local_list "$list"; then
  echo "$list" > $local_list
fi
