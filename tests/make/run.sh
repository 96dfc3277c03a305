#!/usr/bin/env bash
# run.sh ENGINE SCRIPT FUNCTION: runs one test in a scratch copy of the Makefile and the fragments.
set -euo pipefail

engine=$(realpath "$1")
script=$(realpath "$2")
tests=$(dirname "$(realpath "$0")")
source_dir=$(realpath "$tests/../..")

scratch=$(mktemp -d)
before_leaving() { :; }
trap 'before_leaving; rm -rf "$scratch"' EXIT

unset MAKEFLAGS MFLAGS MAKELEVEL MAKEOVERRIDES
export GEMMTUNE_CACHE=${engine%/*}/test-cache
export GEMMTUNE_CXX=${GEMMTUNE_CXX:-$tests/../support/quick_compiler.sh}

# Every test also shows that the checkout may have an awkward name.
checkout="$scratch/Ada's checkout"
mkdir "$checkout" "$scratch/bin"
cp -R "$source_dir"/{Makefile,scripts,boiler,types,solutions,problems,footers} "$checkout"
cd "$checkout"

# shellcheck source=tests/make/assertions.sh
source "$tests/assertions.sh"
# shellcheck source=tests/make/fixtures.sh
source "$tests/fixtures.sh"
# shellcheck disable=SC1090
source "$script"
"$3"
