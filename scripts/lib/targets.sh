# shellcheck shell=bash
# How the files in types/ and problems/ become targets: <type>_<layout>_<problem>.

shopt -s nullglob

# Make cannot spell every file name.
usable_name() { [[ $1 =~ ^[A-Za-z0-9][A-Za-z0-9_.+-]*$ ]]; }

# The names of fragments, without folder or extension, one a line.
fragment_names() {
  local file
  for file; do
    file=${file##*/}
    file=${file%.yml}
    if usable_name "$file"; then echo "$file"; fi
  done | LC_ALL=C sort -u
}

# problem_file LAYOUT PROBLEM: the layout's own file comes before one that serves every layout.
problem_file() {
  local file
  for file in "problems/$1/$2.yml" "problems/$2.yml"; do
    if [[ -f $file ]]; then
      echo "$file"
      return
    fi
  done
  return 1
}

# problem_files LAYOUT PROBLEM: its own file, or else its large and its skinny half.
problem_files() {
  local large skinny
  problem_file "$1" "$2" && return
  large=$(problem_file "$1" "$2_large") && skinny=$(problem_file "$1" "$2_skinny") &&
    printf '%s\n' "$large" "$skinny"
}

problems_of_layout() {
  local name
  for name in $(fragment_names "problems/$1"/*.yml problems/*.yml); do
    echo "$name"
    if [[ $name == *_large ]] && problem_file "$1" "${name%_large}_skinny" > /dev/null; then
      echo "${name%_large}"
    fi
  done | LC_ALL=C sort -u
}

all_targets() {
  local stem layout problem
  local -A problems
  for stem in $(fragment_names types/*.yml); do
    layout=${stem##*_}
    [[ ${problems[$layout]-} ]] || problems[$layout]=$(problems_of_layout "$layout")
    for problem in ${problems[$layout]}; do echo "${stem}_$problem"; done
  done
}

# targets_of_type TYPE: TYPE is like sgemm or sgemm_nn.
targets_of_type() {
  local stem problem
  for stem in $(fragment_names types/*.yml); do
    [[ $1 == "$stem" || $1 == "${stem%_*}" ]] || continue
    for problem in $(problems_of_layout "${stem##*_}"); do echo "${stem}_$problem"; done
  done
}

# stem_of TARGET: the name of its file in types/.
stem_of() {
  local stem=$1
  usable_name "$1" || return
  while [[ $stem == *_* ]]; do
    stem=${stem%_*}
    if [[ -f types/$stem.yml ]] && problem_files "${stem##*_}" "${1#"$stem"_}" > /dev/null; then
      echo "$stem"
      return
    fi
  done
  return 1
}

explore_levels() {
  local file
  for file in solutions/*.yml solutions/*/*.yml; do
    case $file in
      *_quick.yml) echo quick ;;
      *_explore_*) file=${file##*_explore_} && echo "${file%.yml}" ;;
    esac
  done | sort -u | sort -n
}

# Its input as one line, for a message.
in_a_row() { paste -sd ' '; }
