# shellcheck shell=bash disable=SC2154
# Tuning through make, with the real engine, on the CPU.

test_smoke_tunes_and_gives_the_same_logic_again() {
  succeeds make_for_real sgemm_nn_smoke DEVICE=cpu 'OUTDIR=my "results"'
  has_logic 'my "results"/cpu/sgemm_nn_smoke'
  cp -R 'my "results"/cpu/sgemm_nn_smoke/3_LibraryLogic' first
  succeeds make_for_real sgemm_nn_smoke DEVICE=cpu 'OUTDIR=my "results"'
  succeeds diff -r first 'my "results"/cpu/sgemm_nn_smoke/3_LibraryLogic'
}

test_a_dropped_in_space_and_problem_tune() {
  add_space solutions/nn/sgemm_quick.yml
  add_problem problems/nn/mine.yml
  succeeds make_for_real sgemm_nn_mine DEVICE=cpu EXPLORE_LEVEL=quick
  is_joined_from sgemm_nn_mine.yaml boiler/header.yml types/sgemm_nn.yml \
    solutions/nn/sgemm_quick.yml problems/nn/mine.yml footers/detected.yml
  has_logic out/cpu/sgemm_nn_mine
}

test_two_targets_tune_under_make_j() {
  add_space solutions/mine.yml
  add_problem problems/mine.yml
  succeeds make_for_real -j 2 sgemm_nt_mine sgemm_tn_mine DEVICE=cpu SOLUTION=mine
  has_logic out/cpu/sgemm_nt_mine
  has_logic out/cpu/sgemm_tn_mine
}

test_bench_compares_with_openblas() {
  [[ $(PATH=$PATH:/sbin ldconfig -p) == *libopenblas.so.0* ]] || skip 'OpenBLAS is not installed'
  add_space solutions/mine.yml
  add_problem problems/mine.yml
  succeeds make_for_real bench SUITES=sgemm_nn_mine DEVICE=cpu SOLUTION=mine
  [[ ${output,,} == *openblas* && ${output,,} == *ratio* ]] || fail 'there is no ratio to OpenBLAS'
}

test_an_error_in_a_fragment_names_it_and_stops_the_run() {
  add_problem problems/mine.yml
  echo '          - Exact: [1, 2]' >> problems/mine.yml
  fails make_for_real sgemm_nn_mine DEVICE=cpu
  says problems/mine.yml:3
  is_absent out
}

# shellcheck disable=SC2016
test_selftest_writes_one_file_and_goes_on_after_a_failure() {
  mock gemmtune '
    case $1 in
      compose | fragments) exec "$real_engine" "$@" ;;
      devices) echo hip:0 ;;
      matrix) echo "the grid" ;;
      tune) [[ $2 != *sgemm_tt_smoke* ]] || exec "$real_engine" "${@/#hip:0/cpu}"
        [[ $2 == *"$faulty"* ]] && echo "{\"failures\":3}" || echo "{\"failures\":0}" ;;
    esac'
  real_engine=$engine faulty=nothing succeeds make selftest "GEMMTUNE=$scratch/bin/gemmtune"
  holds out/hip0/selftest.txt 'All passed'
  holds out/hip0/selftest.txt 'so the general kernel is used'
  holds out/hip0/selftest.txt 'parameters bgemm_nt: passed'
  holds out/hip0/selftest.txt 'models mxfp4gemm: passed'
  holds out/hip0/selftest.txt 'benchmark f8gemm_tn: passed'
  real_engine=$engine faulty=dgemm fails make selftest "GEMMTUNE=$scratch/bin/gemmtune"
  says out/hip0/selftest.txt
  holds out/hip0/selftest.txt 'FAILED: dgemm_nn_smoke benchmark dgemm_nn'
  holds out/hip0/selftest.txt 'the grid'
}
