# shellcheck shell=bash
# Installs missing system packages, or lists them where it may not. A package is given by its
# Debian name; "a|b" is one that has either name, depending on the release.

source scripts/lib/messages.sh

default_cuda_home=/usr/local/cuda
default_rocm_path=/opt/rocm

# What shows that the user has a package from elsewhere: a command, or a path under a prefix.
declare -A evidence=(
  [g++]=g++
  [cmake]=cmake
  [ninja-build]=ninja
  [pkg-config]=pkg-config
  [libyaml-cpp-dev]=include/yaml-cpp/yaml.h
  [libcli11-dev]=include/CLI/CLI.hpp
  [libfmt-dev]=include/fmt/format.h
  [nlohmann-json3-dev]=include/nlohmann/json.hpp
  [libsqlite3-dev]=include/sqlite3.h
  [libxxhash-dev]=include/xxhash.h
  [libcatch2-dev]=include/catch2
  [zsh]=zsh
  [tmux]=tmux
  [bash-completion]=share/bash-completion/bash_completion
  [libopenblas0-pthread]=lib64/libopenblas.so.0
  [nvidia-cuda-dev]=include/nvrtc.h
  [libamdhip64-dev]=include/hip/hiprtc.h
)

has_apt() { type -P apt-get dpkg-query > /dev/null; }

is_present() {
  local name names prefix prefixes sign=${evidence[${1%%|*}]-}
  IFS='|' read -ra names <<< "$1"
  IFS=: read -ra prefixes <<< "/usr/local:${CMAKE_PREFIX_PATH-}"
  if has_apt; then
    for name in "${names[@]}"; do
      [[ $(dpkg-query -W -f '${Status}' "$name" 2> /dev/null) == *' ok installed'* ]] && return
    done
  else
    prefixes+=(/usr)
  fi
  [[ $sign == */* ]] || { type -P "${sign:-$1}" > /dev/null && return; } || return 1
  for prefix in "${prefixes[@]}"; do
    [[ -e $prefix/$sign ]] && return
  done
  return 1
}

# The name under which this release offers a package. Fails if it offers none.
offered_name() {
  local name names
  IFS='|' read -ra names <<< "$1"
  for name in "${names[@]}"; do
    if [[ $(LC_ALL=C apt-cache policy "$name" 2> /dev/null) =~ Candidate:\ [0-9] ]]; then
      echo "$name"
      return
    fi
  done
  # apt may have no lists yet; every release accepts the last name.
  echo "${names[-1]}"
  return 1
}

offered_names() {
  local package
  for package; do offered_name "$package" || true; done | paste -sd ' '
}

may_be_root() {
  [[ $(id -u) == 0 ]] && return
  type -P sudo > /dev/null || return
  sudo -n true 2> /dev/null || { [[ -t 0 ]] && sudo -v; }
}

# dpkg's hundreds of lines are shown only if it fails.
apt_get() {
  local sudo='' log
  [[ $(id -u) == 0 ]] || sudo=sudo
  log=$($sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 \
    -o Dpkg::Use-Pty=0 "$@" 2>&1 < /dev/null) && return
  say "$log"
  return 1
}

# Some releases' CUDA packages depend on their own driver, which would break one from elsewhere.
would_replace_the_driver() {
  local driver='^(Inst|Remv) (libcuda1|libnvidia-[a-z-]*(compute|cuda1|ml1)|nvidia-[a-z-]*(driver|kernel))'
  grep -qE "$driver" <<< "$(apt-get --simulate --no-install-recommends install "$@" 2> /dev/null)"
}

# install_packages yes|no PACKAGE...: fails if apt's packages are still missing afterwards.
install_packages() {
  local allowed=$1 package missing=() names
  shift
  for package; do is_present "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0

  if ! has_apt; then
    # The search above is only a guess here, so the build is left to find out.
    say "These seem to be missing; install your distribution's equivalents: ${missing[*]%%|*}"
    return 0
  fi
  say "Missing packages: $(offered_names "${missing[@]}")"
  if [[ $allowed == no ]] || ! may_be_root; then
    say "Nothing was installed. To install them:"
    say "  sudo apt-get update && sudo apt-get install $(offered_names "${missing[@]}")"
    return 1
  fi

  # One broken source fails the update, though the others may still have all that is needed.
  apt_get update || true
  for package in "${missing[@]}"; do
    offered_name "$package" > /dev/null && continue
    say "apt's sources do not offer ${package//|/ or }."
    return 1
  done
  read -ra names <<< "$(offered_names "${missing[@]}")"
  if would_replace_the_driver "${names[@]}"; then
    say "Not installing ${names[*]}: apt would change the NVIDIA driver too."
    return 1
  fi
  say "Installing ${names[*]} (INSTALL=no only lists them)"
  apt_get install --yes --no-remove --no-install-recommends "${names[@]}"
}

install_build_packages() {
  install_packages "$1" g++ cmake pkg-config libyaml-cpp-dev libcli11-dev libfmt-dev \
    nlohmann-json3-dev libsqlite3-dev libxxhash-dev "${@:2}"
}

users_cuda_sdk() {
  local home
  for home in "${CUDA_HOME-}" "$default_cuda_home"; do
    if [[ $home && -d $home/include ]]; then
      printf '%s\n' "$home"
      return
    fi
  done
  return 1
}

has_nvidia_gpu() { [[ -e /dev/nvidiactl ]] || nvidia-smi -L &> /dev/null; }

# Sets oldest_cuda and newest_cuda to the releases that suit every GPU and the driver, with 12.9 as
# 1209. The engine is not built yet, so a GPU's oldest release is read from its row in the source.
find_cuda_range() {
  local line capability branch oldest
  oldest_cuda=1200 newest_cuda=9999
  while read -r line; do
    [[ $line =~ ^([0-9]+)\.([0-9]),\ *([0-9]+) ]] || continue
    capability=${BASH_REMATCH[1]}${BASH_REMATCH[2]} branch=${BASH_REMATCH[3]}
    oldest=$((capability < 80 ? 1200 : 1300))
    if [[ $(grep -s "^ *{$capability," src/gemm/architecture.cpp) =~ \ ([0-9]{4})0[,}] ]]; then
      oldest=${BASH_REMATCH[1]}
    fi
    ((oldest_cuda = oldest > oldest_cuda ? oldest : oldest_cuda))
    if ((branch < 525)); then
      newest_cuda=1199
    elif ((branch < 580 || capability < 75)); then
      newest_cuda=1299
    elif ((newest_cuda > 1399)); then
      newest_cuda=1399
    fi
  done <<< "$(nvidia-smi --query-gpu=compute_cap,driver_version --format=csv,noheader 2> /dev/null)"
}

# cuda_suits VERSION, such as 11.8.89~11.8.0-5 or 12-9.
cuda_suits() {
  [[ $1 =~ ^([0-9]+)[.-]([0-9]+) ]] || return
  local release=$((BASH_REMATCH[1] * 100 + BASH_REMATCH[2]))
  ((release >= oldest_cuda && release <= newest_cuda))
}

# version_in_apt Installed|Candidate PACKAGE
version_in_apt() {
  [[ $(LC_ALL=C apt-cache policy "$2" 2> /dev/null) =~ $1:\ ([0-9][^[:space:]]*) ]] &&
    echo "${BASH_REMATCH[1]}"
}

# NVIDIA's names for NVRTC, the headers and cuBLASLt of a release such as 12-9. None is a driver.
nvidias_packages() { echo "cuda-nvrtc-dev-$1 cuda-cudart-dev-$1 cuda-nvcc-$1 libcublas-dev-$1"; }

# The newest suitable toolkit of NVIDIA's repository, if apt has that, else the distribution's.
offered_cuda_packages() {
  local name
  for name in $(apt-cache pkgnames cuda-nvrtc-dev- 2> /dev/null | sort -rV); do
    cuda_suits "${name#cuda-nvrtc-dev-}" && nvidias_packages "${name#cuda-nvrtc-dev-}" && return
  done
  cuda_suits "$(version_in_apt Candidate nvidia-cuda-dev)" && echo nvidia-cuda-dev
}

say_how_to_install_cuda() {
  local release=12-9 repository packaged
  if ((newest_cuda >= 1300 && newest_cuda < 9999 || oldest_cuda >= 1300)); then release=13-0; fi
  notice "the NVIDIA GPU cannot be tuned without a CUDA toolkit that suits it. DEVICE=cpu needs none"
  if packaged=$(version_in_apt Candidate nvidia-cuda-dev) && ! cuda_suits "$packaged"; then
    say "apt's nvidia-cuda-dev is CUDA ${packaged%%[~-]*}, which does not suit gemmtune on this GPU and driver."
  fi
  if ! cuda_suits $release; then
    say "Update the NVIDIA driver to $([[ $release == 13-0 ]] && echo 580 || echo 525) or later."
  fi
  if ! has_apt; then
    say "Install CUDA ${release/-/.} from https://developer.nvidia.com/cuda-toolkit-archive, at" \
      "$default_cuda_home or CUDA_HOME, and run make again."
    return
  fi
  # shellcheck disable=SC1091
  repository=$(source /etc/os-release && echo "$ID${VERSION_ID:+${VERSION_ID/./}}")
  repository+=/${HOSTTYPE/aarch64/sbsa}
  say "Install CUDA ${release/-/.} from NVIDIA's repository, and run make again:"
  say "  wget https://developer.download.nvidia.com/compute/cuda/repos/$repository/cuda-keyring_1.1-1_all.deb"
  say "  sudo dpkg -i cuda-keyring_1.1-1_all.deb && sudo apt-get update"
  say "  sudo apt-get install --no-install-recommends $(nvidias_packages $release)"
}

# A toolkit of the user's is left for the engine to judge. Without one the CPU can still be tuned.
install_cuda_packages() {
  local version names
  if users_cuda_sdk > /dev/null || ! has_nvidia_gpu; then return; fi
  find_cuda_range
  if is_present nvidia-cuda-dev; then
    if ! version=$(version_in_apt Installed nvidia-cuda-dev) || cuda_suits "$version"; then return; fi
  fi
  if has_apt && [[ $1 == yes ]] && ! offered_cuda_packages > /dev/null && may_be_root; then
    apt_get update || true
  fi
  read -ra names <<< "$(offered_cuda_packages)"
  if ((${#names[@]})) && install_packages "$1" "${names[@]}"; then return; fi
  # Last, where the build's lines do not bury it.
  trap say_how_to_install_cuda EXIT
}

users_rocm() {
  local root home
  for root in "${ROCM_PATH-}" "$default_rocm_path"; do
    [[ -d $root ]] || continue
    while IFS= read -r home; do
      if [[ -d $home/include ]]; then
        printf '%s\n' "$home"
        return
      fi
    done <<< "$root"$'\n'"$(printf '%s\n' "$root"/core-* | sort -rV)"
  done
  return 1
}

has_amd_gpu() { [[ -e /dev/kfd ]]; }

# A release's hiprtc knows only older GPUs, and clang compiles for the others.
install_hip_packages() {
  if users_rocm > /dev/null || ! has_amd_gpu; then return; fi
  install_packages "$1" libamdhip64-dev 'clang-22|clang-19|clang' 'lld-22|lld-19|lld' && return
  notice "the AMD GPU needs HIP: AMD's ROCm, at ROCM_PATH or $default_rocm_path, or" \
    "libamdhip64-dev. DEVICE=cpu needs neither"
}
