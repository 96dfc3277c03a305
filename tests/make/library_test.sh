# shellcheck shell=bash disable=SC2154
# The shipped fragments.

passes_check() {
  succeeds "$engine" check "$1.yaml" --arch "$2" --json
  says '"supported"'
  [[ ! $output =~ \"candidates\":\ *0,[[:space:]]*\"general_only\":\ *false ]] || fail "$1 has an empty group"
  # Each GPU lacks matrix instructions for some types, and says so.
  output=$(grep -v "gets scalar kernels on $2, .*: this GPU has none" <<< "$output")
  output=$(grep -v 'a gate needs an even M' <<< "$output")
  never_says notice
}

# targets_for ARCHITECTURE: prepacked weights are only for CPUs.
targets_for() {
  shipped_targets | if [[ $1 == avx* ]]; then cat; else grep -v -- -prepacked_; fi
}

every_target_passes_check_for() {
  local level target type targets smokes
  for type in $(targets_for "$1" | cut -d _ -f 1,2 | uniq | sampled 100); do
    succeeds make_for_real all "TYPE=$type" "ARCH=$1"
    never_says notice
  done
  # Sizes are the same for every type, and a smoke target has both of its type's spaces.
  mapfile -t targets < <(targets_for "$1" | grep -E '^(sgemm|hgemm)_|_smoke$' | sampled)
  succeeds make_for_real "${targets[@]/%/.yaml}" "ARCH=$1"
  for target in "${targets[@]}"; do passes_check "$target" "$1"; done

  mapfile -t smokes < <(targets_for "$1" | grep '_smoke$' | sampled)
  for level in 3 7; do
    succeeds make_for_real "${smokes[@]/%/.yaml}" "ARCH=$1" "EXPLORE_LEVEL=$level"
    for target in "${smokes[@]}"; do passes_check "$target" "$1"; done
  done
}

test_every_target_passes_check_for_a_cpu() {
  every_target_passes_check_for avx2
}

test_every_target_passes_check_for_sm90() {
  every_target_passes_check_for sm_90
}

test_every_target_passes_check_for_gfx942() {
  every_target_passes_check_for gfx942
}

test_every_type_has_candidates_for_gpus_without_warp_groups() {
  local architecture level target smokes
  mapfile -t smokes < <(targets_for sm_89 | grep '_tn_smoke$' | sampled)
  for level in quick 5; do
    succeeds make_for_real "${smokes[@]/%/.yaml}" ARCH=sm_89 "EXPLORE_LEVEL=$level"
    for architecture in sm_80 sm_89; do
      for target in "${smokes[@]}"; do passes_check "$target" "$architecture"; done
    done
  done
}

test_every_header_and_footer_passes_check_without_a_notice() {
  local file option
  for file in boiler/*.yml footers/*.yml; do
    option=HEADER
    if [[ $file == footers/* ]]; then option=FOOTER; fi
    succeeds make_for_real sgemm_nn_smoke.yaml ARCH=avx2 "$option=$file"
    succeeds "$engine" check sgemm_nn_smoke.yaml --arch avx2
    never_says notice
  done
}

test_cat_of_the_fragments_is_a_valid_config() {
  cat boiler/header.yml types/sgemm_tn.yml solutions/cuda/sgemm_large_quick.yml \
    problems/tn/bert.yml footers/hopper.yml > joined.yaml
  succeeds "$engine" check joined.yaml --arch sm_90 --json
  says Cijk_Alik_Bljk_SB
}

test_every_problem_file_names_its_source_and_repeats_no_size() {
  local file
  for file in problems/*.yml problems/*/*.yml; do
    holds "$file" '# Source: '
    equal "$(grep Exact "$file" | sort | uniq -d)" ''
  done
}

test_the_committed_completion_list_is_current() {
  succeeds make completions
  cmp scripts/shipped-targets.mk "$source_dir/scripts/shipped-targets.mk" ||
    fail "run 'make completions' and commit scripts/shipped-targets.mk"
}
