# shellcheck shell=bash disable=SC2154
# Installing system packages.

# shellcheck source=tests/make/mock_system.sh
source "$tests/mock_system.sh"
use_mock_system
have_mock_cmake

test_missing_packages_are_named_and_installed() {
  have g++ pkg-config libyaml-cpp-dev libcli11-dev nlohmann-json3-dev libsqlite3-dev
  succeeds make
  says 'Installing libfmt-dev libxxhash-dev'
  holds "$calls" '<update>'
  holds "$calls" '<--no-install-recommends> <libfmt-dev> <libxxhash-dev>'
  holds "$calls" 'cmake <--build>'
  was_not_installed catch2
  was_not_installed libopenblas0-pthread
}

test_apt_is_left_alone_when_nothing_is_missing() {
  have "${build_packages[@]}"
  succeeds make
  equal "$output" ''
  lacks "$calls" apt-
}

test_install_no_only_lists() {
  fails make INSTALL=no
  says 'apt-get install g++ pkg-config libyaml-cpp-dev'
  lacks "$calls" apt-get
}

test_a_user_without_the_right_gets_a_list() {
  pretend_user=1000 fails make
  says 'apt-get install g++ pkg-config libyaml-cpp-dev'
  mock sudo 'exit 1'
  pretend_user=1000 fails make
  says 'apt-get install g++ pkg-config libyaml-cpp-dev'
  lacks "$calls" apt-get
}

test_a_user_with_the_right_installs_by_sudo() {
  # shellcheck disable=SC2016
  mock sudo '[[ $1 == -n ]] || "$@"'
  pretend_user=1000 succeeds make
  holds "$calls" 'sudo <env> <DEBIAN_FRONTEND=noninteractive> <apt-get>'
  was_installed libfmt-dev
}

test_a_failed_installation_stops_the_build() {
  mock apt-get 'echo E: No space left; exit 100'
  fails make
  says 'E: No space left'
  lacks "$calls" 'cmake <--build>'
}

test_another_distribution_gets_a_list() {
  rm "$scratch"/bin/{apt-get,apt-cache,dpkg-query}
  succeeds make
  says "install your distribution's equivalents: g++ pkg-config"
}

test_a_library_in_a_prefix_of_the_user_is_not_installed() {
  mkdir -p "$scratch/mine/include/fmt"
  : > "$scratch/mine/include/fmt/format.h"
  CMAKE_PREFIX_PATH=$scratch/mine succeeds make
  was_not_installed libfmt-dev
  was_installed libxxhash-dev
}

test_make_test_installs_catch2_under_the_name_of_the_release() {
  succeeds make test
  was_installed catch2
  was_installed zsh
  was_installed libopenblas0-pthread
  : > "$installed"
  echo libcatch2-dev >> "$offered"
  succeeds make test
  was_installed libcatch2-dev
  was_not_installed catch2
}

test_make_test_goes_on_without_the_optional_packages() {
  have "${build_packages[@]}" catch2
  succeeds make test INSTALL=no WERROR=1
  says 'will be skipped'
  holds "$calls" '<-DGEMMTUNE_TESTS=ON> <-DGEMMTUNE_WERROR=yes>'
  holds "$calls" 'ctest <'
}

test_bench_installs_openblas_only_as_the_peer_of_a_cpu() {
  mock gemmtune 'echo cpu'
  mkdir build
  cat "$scratch/bin/gemmtune" > build/gemmtune
  chmod +x build/gemmtune
  succeeds make bench PEER=libblis.so
  was_not_installed libopenblas0-pthread
  succeeds make bench
  was_installed libopenblas0-pthread
}

test_a_given_engine_is_neither_built_nor_provided_for() {
  mock gemmtune 'echo cpu'
  succeeds make bench GEMMTUNE=gemmtune
  equal "$(grep -v ^gemmtune "$calls")" ''
  is_absent build
}

test_cuda_is_installed_for_a_gpu_with_no_sdk() {
  succeeds make
  was_not_installed nvidia-cuda-dev
  mock nvidia-smi
  succeeds make DEVICE=cpu
  was_not_installed nvidia-cuda-dev
  succeeds make
  was_installed nvidia-cuda-dev
}

test_nothing_is_installed_over_the_sdk_of_a_user() {
  mock nvidia-smi
  mkdir -p "$scratch/my cuda/include"
  CUDA_HOME="$scratch/my cuda" succeeds make
  mkdir -p "$scratch/usr/local/cuda/include"
  succeeds make
  lacks "$calls" nvidia-cuda-dev
}

test_cuda_is_not_installed_if_it_would_change_the_driver() {
  have "${build_packages[@]}"
  mock nvidia-smi
  pretend_plan='Inst libnvidia-compute-535 (535.1 Ubuntu:24.04/noble [amd64])' succeeds make
  says 'apt would change the NVIDIA driver'
  was_not_installed nvidia-cuda-dev
}

test_the_build_goes_on_where_cuda_is_not_offered() {
  mock nvidia-smi
  sed -i /nvidia/d "$offered"
  succeeds make
  says 'apt-get install --no-install-recommends cuda-nvrtc-dev-12-9 '
  holds "$calls" 'cmake <--build>'
}

# have_gpu CAPABILITY DRIVER VERSION [RELEASE...]: apt offers nvidia-cuda-dev in that version, and
# those releases of NVIDIA's repository.
have_gpu() {
  local release
  : > "$installed"
  have "${build_packages[@]}"
  mock nvidia-smi "echo '$1, $2'"
  for release in "${@:4}"; do
    printf "%s-$release\n" cuda-{nvrtc-dev,cudart-dev,nvcc} libcublas-dev >> "$offered"
  done
  # shellcheck disable=SC2016
  mock apt-cache 'if [[ $1 == pkgnames ]]; then grep "^$2" "$offered"; exit; fi
    grep -qFx -- "$2" "$installed" && echo "  Installed: '"$3"'"
    grep -qFx -- "$2" "$offered" && echo "  Candidate: '"$3"'"'
}

test_the_distributions_cuda_is_installed_only_where_it_suits_the_gpu() {
  local gpu
  for gpu in '7.0 535.1 12.4.127~12.4.1-2' '8.9 535.1 12.0.146' '9.0 580.1 12.0.146~12.0.1-4'; do
    # shellcheck disable=SC2086
    have_gpu $gpu
    succeeds make
    was_installed nvidia-cuda-dev
    never_says notice
  done
  for gpu in '8.0 535.1 11.8.89' '12.0 570.1 12.0.146' '7.0 580.1 13.0.1' '8.0 550.1 13.0.1'; do
    # shellcheck disable=SC2086
    have_gpu $gpu
    succeeds make
    was_not_installed nvidia-cuda-dev
    says 'cuda-nvrtc-dev-12-9 '
  done
}

test_the_oldest_cuda_of_a_gpu_comes_from_the_table_of_architectures() {
  have_gpu 12.1 580.1 12.8.0
  succeeds make
  was_not_installed nvidia-cuda-dev
  sed -i '/^ *{121,/s/12090/12080/' src/gemm/architecture.cpp
  succeeds make
  was_installed nvidia-cuda-dev
}

test_an_h100_under_debian_12_is_told_what_to_install() {
  have_gpu 9.0 580.65.06 11.8.89~11.8.0-5~deb12u1
  succeeds make
  was_not_installed nvidia-cuda-dev
  says "apt's nvidia-cuda-dev is CUDA 11.8.89, which does not suit"
  says cuda-keyring_1.1-1_all.deb
  says 'cuda-nvrtc-dev-13-0 cuda-cudart-dev-13-0 cuda-nvcc-13-0 libcublas-dev-13-0'
  never_says 'Update the NVIDIA driver'
  have_gpu 9.0 520.61.05 11.8.89
  have nvidia-cuda-dev
  succeeds make
  says 'Update the NVIDIA driver to 525 or later'
  says 'cuda-nvrtc-dev-12-9 '
}

test_nvidias_newest_toolkit_that_the_driver_runs_is_installed() {
  have_gpu 9.0 535.183.01 11.8.89 12-3 12-10 12-9 13-0
  succeeds make
  was_installed cuda-nvrtc-dev-12-10
  was_installed libcublas-dev-12-10
  was_not_installed cuda-nvrtc-dev-13-0
  was_not_installed nvidia-cuda-dev
  never_says notice
}

test_a_rocm_in_a_core_folder_is_the_users() {
  : > "$scratch/kfd"
  mkdir -p "$scratch"/opt/rocm/core-{7.14,10.0}/include
  succeeds make
  was_not_installed libamdhip64-dev
  holds build/configured-for core-10.0
}

test_hip_is_installed_for_an_amd_gpu_with_no_rocm() {
  succeeds make
  : > "$scratch/kfd"
  succeeds make DEVICE=cpu
  mkdir -p "$scratch/my rocm/include"
  ROCM_PATH="$scratch/my rocm" succeeds make
  was_not_installed libamdhip64-dev
  succeeds make
  was_installed libamdhip64-dev
  was_installed lld-19
}

test_the_newest_clang_on_offer_is_installed_for_an_amd_gpu() {
  : > "$scratch/kfd"
  printf '%s\n' clang-22 lld-22 >> "$offered"
  succeeds make
  was_installed clang-22
  was_installed lld-22
  was_not_installed clang-19
}
