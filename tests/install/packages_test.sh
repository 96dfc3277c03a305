# shellcheck shell=bash disable=SC2154
# Each way of getting gemmtune, used outside the checkout and with nothing else of it in reach.

built=${engine%/*}
consumer=$source_dir/tests/install/consumer

# tune_and_pack FOLDER [OPTION...]: leaves FOLDER/sgemm_nn_mine.gtlib.
tune_and_pack() {
  add_space "$1/solutions/mine.yml"
  add_problem "$1/problems/mine.yml"
  succeeds make -C "$1" sgemm_nn_mine.gtlib SOLUTION=mine DEVICE=cpu "${@:2}"
  has_logic "$1/out/cpu/sgemm_nn_mine"
}

# multiplies PROGRAM FOLDER
multiplies() {
  succeeds "$1" "$2/sgemm_nn_mine.gtlib"
  equal "$output" '23 34 31 46'
}

test_the_deb_and_the_tarball_tune_and_serve_cmake_and_pkg_config() {
  local flags root=$scratch/root
  type -P dpkg-shlibdeps file > /dev/null || skip 'dpkg-dev or file is not installed'
  [[ ${GEMMTUNE_TEST_EXHAUSTIVE-} != no ]] || skip 'EXHAUSTIVE=0 leaves out the packages'
  cd "$scratch" || exit
  succeeds cpack --config "$built/CPackConfig.cmake" -B packages
  succeeds dpkg-deb --field packages/*.deb Depends
  says libyaml-cpp
  never_says cuda
  succeeds dpkg-deb --extract packages/*.deb "$root"
  succeeds test -f "$root/usr/share/doc/gemmtune/examples/gemm.c"
  succeeds "$root/usr/bin/gemmtune" init 'my work'
  tune_and_pack 'my work'

  succeeds cmake -S "$consumer" -B found "-DCMAKE_PREFIX_PATH=$root/usr"
  says 'There is a tuner'
  succeeds cmake --build found
  multiplies found/multiply 'my work'

  mkdir unpacked
  tar -xzf packages/*.tar.gz -C unpacked --strip-components 1
  succeeds diff -r unpacked "$root/usr"
  rm -r "$root"
  read -ra flags <<< "$(pkg-config --cflags --libs "$(find "$scratch/unpacked" -name gemmtune.pc)")"
  succeeds cc "$consumer/multiply.c" "${flags[@]}" -o multiply
  LD_LIBRARY_PATH=$(dirname "$(find unpacked -name libgemmtune.so)") multiplies ./multiply 'my work'
  succeeds ldd "$(find unpacked -name libgemmtune_blas.so)"
  never_says 'not found'

  # The engine that made the workspace has gone.
  PATH=$scratch/unpacked/bin:$PATH succeeds make -C 'my work' sgemm_nn_smoke.yaml DEVICE=cpu
}

test_a_git_url_gives_fetch_content_the_library_alone() {
  local clone=fetched/_deps/gemmtune-src
  type -P git > /dev/null || skip 'git is not installed'
  [[ ${GEMMTUNE_TEST_EXHAUSTIVE-} != no ]] || skip 'EXHAUSTIVE=0 leaves out a second build'
  cd "$scratch" || exit
  # The working tree, and not the last commit, is what is under test.
  succeeds git init --bare --initial-branch main origin.git
  succeeds git -C "$source_dir" "--git-dir=$scratch/origin.git" --work-tree=. add .
  succeeds git -C "$source_dir" "--git-dir=$scratch/origin.git" --work-tree=. \
    -c user.name=test -c user.email= -c commit.gpgsign=false commit -m test

  # Unoptimised, and a folder at a time, it compiles soonest.
  succeeds cmake -S "$consumer" -B fetched "-DURL=file://$scratch/origin.git" \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
    -DCMAKE_DISABLE_FIND_PACKAGE_{CLI11,SQLite3}=ON
  never_says 'There is a tuner'
  succeeds cmake --build fetched --target multiply

  succeeds cmake --install "$built" --prefix installed
  tune_and_pack $clone "GEMMTUNE=$scratch/installed/bin/gemmtune"
  multiplies fetched/multiply $clone

  succeeds cmake fetched -DGEMMTUNE_TUNER=ON -DCMAKE_DISABLE_FIND_PACKAGE_{CLI11,SQLite3}=OFF
  says 'There is a tuner'
}
