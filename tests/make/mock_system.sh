# shellcheck shell=bash disable=SC2016,SC2154
# A pretend Debian. After use_mock_system, PATH holds only mocks and plain tools, so no real
# installer can be reached.

# Files with one package name a line.
export installed=$scratch/installed offered=$scratch/offered

build_packages=(g++ cmake pkg-config libyaml-cpp-dev libcli11-dev libfmt-dev nlohmann-json3-dev
  libsqlite3-dev libxxhash-dev)

use_mock_system() {
  local tool
  for tool in awk basename bash cat chmod cmp cp env flock grep ls make mkdir mv nproc paste realpath \
    rm sed sort stat tail tr uniq; do
    ln -s "$(type -P $tool)" "$scratch/bin"
  done
  : > "$installed"
  printf '%s\n' "${build_packages[@]}" catch2 zsh bash-completion tmux libopenblas0-pthread \
    git dpkg-dev file nvidia-cuda-dev libamdhip64-dev clang-19 lld-19 > "$offered"
  mock id 'echo "${pretend_user:-0}"'
  mock dpkg-query 'grep -qFx -- "${@: -1}" "$installed" && echo "install ok installed"'
  mock apt-cache 'grep -qFx -- "$2" "$offered" && echo "  Candidate: 12.4"'
  mock apt-get '
    if [[ $1 == --simulate ]]; then
      echo "${pretend_plan-}"
    elif [[ $* == *" install "* ]]; then
      printf "%s\n" "$@" >> "$installed"
    fi'
  # What this machine has outside its packages must not count.
  sed -i "s|/usr/local|$scratch/usr/local|; s|/dev/nvidiactl|$scratch/nvidiactl|
    s|/opt/rocm|$scratch/opt/rocm|; s|/dev/kfd|$scratch/kfd|" scripts/lib/packages.sh
  mkdir -p src/gemm
  cp "$source_dir/src/gemm/architecture.cpp" src/gemm
  unset CUDA_HOME ROCM_PATH CMAKE_PREFIX_PATH
  PATH=$scratch/bin
}

have() { printf '%s\n' "$@" >> "$installed"; }

# A CMake that only leaves a cache behind.
have_mock_cmake() {
  mock cmake ': > build/CMakeCache.txt'
  mock ctest
}

was_installed() { grep -qFx -- "$1" "$installed" || fail "$1 was not installed"; }

was_not_installed() { ! grep -qFx -- "$1" "$installed" || fail "$1 was installed"; }
