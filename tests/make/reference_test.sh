# shellcheck shell=bash disable=SC2154
# Tensile's own fragments, and the published size lists.

tensile=${GEMMTUNE_REFERENCE-}/corpus/fragments

use_fragments_of_tensile() {
  needs_reference
  rm -r types solutions problems
  cp -R --no-preserve=mode "$tensile"/{types,solutions,problems} .
  tensile_options=(DEVICE=cpu "HEADER=$tensile/boiler/header.yml"
    "FOOTER=$tensile/boiler/library_logic_vega20_only.yml")
}

test_the_fragments_of_tensile_compose() {
  local type file
  use_fragments_of_tensile
  for type in $(printf '%s\n' igemm hgemm sgemm | sampled 3); do
    succeeds make_for_real all "TYPE=$type" EXPLORE_LEVEL=quick "${tensile_options[@]}"
    exists "${type}_tn_deepbench_gemm.yaml"
  done
  for file in $(printf '%s\n' solutions/*.yml | sampled 4); do
    type=$(basename "$file" | cut -d _ -f 1)
    succeeds make_for_real "${type}_nn_resnet50_all.yaml" "SOLUTION=$file" "${tensile_options[@]}"
  done
  for file in "$tensile"/boiler/library_logic_*.yml; do
    succeeds make_for_real sgemm_nn_deepbench_gemm.yaml "${tensile_options[@]}" "FOOTER=$file"
  done
}

test_the_fp32_fragments_of_tensile_tune() {
  use_fragments_of_tensile
  add_problem problems/tiny.yml
  succeeds make_for_real sgemm_nn_tiny EXPLORE_LEVEL=quick "${tensile_options[@]}"
  says solutions/sgemm_quick.yml
  has_logic out/cpu/sgemm_nn_tiny
}

# lists_suite FILE SUITE TYPE LAYOUT [SIZES_ADDED]
lists_suite() {
  local ours published
  ours=$(sed -nE 's/.*Exact: \[([0-9]+), ([0-9]+), 1, ([0-9]+).*/\1 \2 \3/p' "problems/$1.yml")
  published=$(awk -v key="$2 $3 $4" '$1 " " $2 " " $3 == key { print $4, $5, $6 }' \
    "$GEMMTUNE_REFERENCE/notes/h100-cublas.tsv")
  equal "$(sort <<< "$ours")" "$(printf '%s\n' "$published" "${@:5}" | sort)"
}

test_the_problem_files_hold_the_published_sizes() {
  needs_reference
  lists_suite nn/deepbench_large deepbench_large s nn
  lists_suite nn/deepbench_skinny deepbench_skinny s nn
  lists_suite nn/bert bert s nn
  lists_suite tn/bert bert s tn
  lists_suite splitk splitk h nn
  lists_suite llm llm b tn
  lists_suite wmma wmma s nn '6144 6144 6144' '7168 7168 7168'
}
