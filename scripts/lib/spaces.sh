# shellcheck shell=bash disable=SC2154
# Chooses the search spaces for a problem file. These functions read the target's type, layout and
# back_end from their caller.

default_level=5
# A type with no spaces of its own, and no word on whose to search, searches this type's.
fallback_type=sgemm

# A problem file may ask for another default with a line "# EXPLORE_LEVEL: quick".
level_for() {
  local asked
  asked=$(sed -nE '/^\s*#\s*EXPLORE_LEVEL:/{s/^[^:]*:\s*(\S*).*/\1/p;q}' "$1")
  printf '%s\n' "${EXPLORE_LEVEL:-${asked:-$default_level}}"
}

# A type file may name the types whose spaces it searches, with a line "# SPACES: hgemm sgemm".
lenders_of_spaces() {
  sed -nE 's/^\s*#\s*SPACES://p' "types/${type}_$layout.yml" | tr -cs '[:alnum:]_.+-' ' '
}

kinds_for() {
  case _$(basename "$1" .yml)_ in
    *_large_*_skinny_* | *_skinny_*_large_* | *_large_skinny_* | *_skinny_large_*) echo large skinny ;;
    *_large_*) echo large ;;
    *_skinny_*) echo skinny ;;
    *) echo large skinny ;;
  esac
}

# find_space NAME...: the first name that has a file, in the first folder that has it.
find_space() {
  local name file found=
  for name; do
    for file in {"solutions/$back_end","solutions/$layout",solutions}/"$name.yml"; do
      if [[ ! -f $file ]]; then
        continue
      elif [[ ! $found ]]; then
        found=$file
      elif [[ $file != "solutions/$back_end"/* ]]; then
        # Shipped spaces are all in the back ends' folders, so this one is the user's.
        notice "$found comes before $file; SOLUTION=$file searches that one"
      fi
    done
  done
  [[ $found ]] && printf '%s\n' "$found"
}

# space_from_option OPTION: the option is a path, or a name to look up.
space_from_option() {
  local path
  path=$(as_path "${!1}")
  if [[ -f $path ]]; then
    printf '%s\n' "$path"
  elif ! find_space "${path%.yml}"; then
    die "$1=${!1} is neither a file nor the name of a space for $layout on $back_end:" \
      "$(fragment_names {"solutions/$back_end","solutions/$layout",solutions}/*.yml | in_a_row)"
  fi
}

# space_at_level KIND LEVEL. A name with no kind, such as sgemm_quick, serves both kinds. None is
# shipped, so it comes first: whoever added it wants it searched.
space_at_level() {
  local owner suffix=explore_$2
  if [[ $2 == quick ]]; then suffix=quick; fi
  for owner in "$type" $(lenders_of_spaces); do
    find_space "${owner}_$suffix" "${owner}_$1_$suffix" && return
  done
  if [[ $type != "$fallback_type" ]] &&
    find_space "${fallback_type}_$suffix" "${fallback_type}_$1_$suffix"; then
    notice "there is no ${type}_$1_$suffix.yml, so $fallback_type's space is searched"
    return
  fi
  die "there is no $1 space at level $2: ${type}_$1_$suffix.yml is in none of" \
    "solutions/$back_end/, solutions/$layout/ and solutions/"
}

# spaces_for PROBLEM_FILE: one path a line, each once.
spaces_for() {
  local kind option space previous=
  for kind in $(kinds_for "$1"); do
    option=SOLUTION_${kind^^}
    [[ ${!option} ]] || option=SOLUTION
    if [[ ${!option} ]]; then
      space=$(space_from_option "$option") || exit
    else
      space=$(space_at_level "$kind" "$(level_for "$1")") || exit
    fi
    [[ $space -ef $previous ]] || printf '%s\n' "$space"
    previous=$space
  done
}
