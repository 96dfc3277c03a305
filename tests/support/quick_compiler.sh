#!/bin/sh
# GEMMTUNE_CXX for the tests of commands. Under EXHAUSTIVE=0 it compiles their kernels in a third of
# the time. The tests of kernels, of the C API and of the BLAS shim keep the real flags.
[ "${GEMMTUNE_TEST_EXHAUSTIVE-}" = no ] || exec c++ "$@"
# Another version keeps these binaries apart in the shared cache.
if [ "$1" = --version ]; then printf 'unoptimised '; fi
exec c++ "$@" -Og
