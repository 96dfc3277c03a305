# shellcheck shell=bash disable=SC2154
# The build rule, with real CMake on a one-line stand-in for the engine.

cat > CMakeLists.txt << 'END'
cmake_minimum_required(VERSION 3.22)
project(gemmtune LANGUAGES CXX)
add_executable(gemmtune main.cpp)
END
echo 'int main() { return 0; }' > main.cpp

# Every package counts as installed.
mock dpkg-query 'echo install ok installed'
mock apt-get 'exit 1'
PATH=$scratch/bin:$PATH

test_the_build_is_silent_until_a_source_changes() {
  succeeds make
  succeeds build/gemmtune
  succeeds make -j 2
  equal "$output" ''
  echo 'int main() { return 1; }' > main.cpp
  succeeds make
  fails build/gemmtune
}

test_a_compiler_error_is_shown_and_stops_make() {
  echo 'int main() { return undeclared; }' > main.cpp
  fails make sgemm_nn_smoke
  says undeclared
  never_says sgemm_nn_smoke.yaml
}

test_a_failed_configuration_is_shown_and_tried_again() {
  echo 'message(FATAL_ERROR "something is missing")' >> CMakeLists.txt
  fails make
  says 'something is missing'
  sed -i '$d' CMakeLists.txt
  succeeds make
  exists build/gemmtune
}

test_a_moved_checkout_builds_again() {
  succeeds make
  mv "$checkout" "$scratch/moved"
  cd "$scratch/moved" || exit
  echo 'int main() { return 1; }' > main.cpp
  succeeds make
  fails build/gemmtune
}
