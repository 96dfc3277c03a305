#!/usr/bin/env bash
# Shows the targets, and the names that the options accept.
set -euo pipefail
source scripts/lib/messages.sh
source scripts/lib/targets.sh

# A problem file's first line, if it is a comment.
summary_of() { sed -nE '1s/^\s*#+\s*(.*\S)\s*$/\1/p' "$1"; }

echo "Targets (make NAME tunes; make NAME.yaml only joins the fragments)"
declare -A summaries
for stem in $(fragment_names types/*.yml); do
  layout=${stem##*_}
  echo
  for problem in $(problems_of_layout "$layout"); do
    key=$layout/$problem
    if [[ ${summaries[$key]+known} ]]; then
      :
    elif file=$(problem_file "$layout" "$problem"); then
      summaries[$key]=$(summary_of "$file")
    else
      summaries[$key]="${problem}_large and ${problem}_skinny in one config."
    fi
    printf '  %-36s %s\n' "${stem}_$problem" "${summaries[$key]}"
  done
done

echo
echo "HEADER=         $(fragment_names boiler/*.yml | in_a_row)"
echo "SCHED=          $(fragment_names footers/*.yml | in_a_row)"
echo "EXPLORE_LEVEL=  $(explore_levels | in_a_row)"
echo "SOLUTION=       $(fragment_names solutions/*.yml solutions/*/*.yml | in_a_row)" |
  fold -sw 84 | sed '2,$s/^/                /'

for file in {types,problems,problems/*}/*.{yml,yaml}; do
  name=${file##*/}
  if [[ $name != *.yml ]] || ! usable_name "${name%.yml}"; then
    notice "'$file' makes no target: a name has letters, digits and _ . + - and ends in .yml"
  fi
done
