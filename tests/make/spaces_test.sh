# shellcheck shell=bash disable=SC2154
# Which search spaces a target gets.

# searches SPACE...: the last config was joined from these spaces, in this order.
searches() { equal "$(grep -F '.yaml: ' <<< "$output" | grep -oE 'solutions/\S+' | xargs)" "$*"; }

test_the_name_of_a_problem_file_chooses_its_spaces() {
  local name
  for name in large my_skinny_v2 larger; do add_problem problems/$name.yml; done
  succeeds make_without_tuning sgemm_nn_large.yaml
  searches solutions/cpu/sgemm_large_explore_5.yml
  succeeds make_without_tuning sgemm_nn_my_skinny_v2.yaml
  searches solutions/cpu/sgemm_skinny_explore_5.yml
  succeeds make_without_tuning sgemm_nn_larger.yaml
  searches solutions/cpu/sgemm_{large,skinny}_explore_5.yml
}

test_a_problem_file_may_set_its_default_level() {
  succeeds make_without_tuning sgemm_nn_smoke.yaml
  searches solutions/cpu/sgemm_{large,skinny}_quick.yml
  succeeds make_without_tuning sgemm_nn_smoke.yaml EXPLORE_LEVEL=7
  searches solutions/cpu/sgemm_{large,skinny}_explore_7.yml
  # As an editor on Windows may save it.
  sed 's/$/\r/' problems/smoke.yml | iconv -f UTF-8 -t UTF-16 > problems/wide.yml
  succeeds make_without_tuning sgemm_nn_wide.yaml
  searches solutions/cpu/sgemm_{large,skinny}_quick.yml
}

test_spaces_are_looked_up_by_back_end_then_layout_then_at_the_top() {
  local folder
  for folder in solutions solutions/nn solutions/cpu; do
    add_space $folder/mine.yml
    succeeds make_without_tuning sgemm_nn_llm.yaml SOLUTION=mine
    searches $folder/mine.yml
  done
}

test_a_space_with_no_kind_serves_both_kinds_of_its_layout_and_level() {
  add_space solutions/nn/sgemm_quick.yml
  succeeds make_without_tuning sgemm_nn_llm.yaml EXPLORE_LEVEL=quick
  searches solutions/nn/sgemm_quick.yml
  never_says 'comes before'
  succeeds make_without_tuning sgemm_tn_llm.yaml EXPLORE_LEVEL=quick
  searches solutions/cpu/sgemm_{large,skinny}_quick.yml
  succeeds make_without_tuning sgemm_nn_llm.yaml
  searches solutions/cpu/sgemm_{large,skinny}_explore_5.yml
}

test_a_shadowed_space_gets_a_notice() {
  add_space solutions/nn/sgemm_large_explore_5.yml
  succeeds make_without_tuning sgemm_nn_deepbench_large.yaml
  searches solutions/cpu/sgemm_large_explore_5.yml
  says 'SOLUTION=solutions/nn/sgemm_large_explore_5.yml searches that one'
}

test_the_option_for_one_kind_comes_before_solution() {
  add_space solutions/one.yml
  add_space solutions/two.yml
  succeeds make_without_tuning sgemm_nn_deepbench.yaml SOLUTION=one SOLUTION_SKINNY=two.yml
  searches solutions/one.yml solutions/two.yml
}

test_a_new_level_needs_only_its_files() {
  add_space solutions/sgemm_skinny_explore_4.yml
  succeeds make_without_tuning sgemm_nn_deepbench_skinny.yaml EXPLORE_LEVEL=4
  searches solutions/sgemm_skinny_explore_4.yml
  fails make_without_tuning sgemm_nn_deepbench_large.yaml EXPLORE_LEVEL=4
  says 'there is no large space at level 4'
  is_absent sgemm_nn_deepbench_large.yaml
}

test_a_type_file_may_name_the_types_whose_spaces_it_searches() {
  { echo '# SPACES: absent dgemm' && cat types/hgemm_nn.yml; } > types/my_type_nn.yml
  succeeds make_without_tuning my_type_nn_deepbench_large.yaml ARCH=sm_90
  searches solutions/cuda/dgemm_large_explore_5.yml
  succeeds make_without_tuning my_type_nn_deepbench_large.yaml
  searches solutions/cpu/sgemm_large_explore_5.yml
  says 'there is no my_type_large_explore_5.yml'
}

test_a_type_with_no_spaces_searches_those_that_suit_its_data_type() {
  succeeds make_without_tuning bgemm_tn_deepbench_large.yaml ARCH=sm_90
  searches solutions/cuda/hgemm_large_explore_5.yml
  succeeds make_without_tuning bgemm_tn_deepbench_large.yaml
  searches solutions/cpu/sgemm_large_explore_5.yml
  never_says notice
}
