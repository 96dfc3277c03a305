# shellcheck shell=bash disable=SC2154
# TAB completion, typed into real shells with their stock completion for make.

attempt=0

terminal() { tmux -S "$scratch/tmux" -f /dev/null "$@"; }

screen_shows() {
  local tries
  for ((tries = 0; tries < 600; tries++)); do
    output=$(terminal capture-pane -p -J)
    [[ $output == *"$1"* ]] && return
    sleep 0.1
  done
  fail "the screen never showed '$1'"
}

# open_shell COMMAND SET_UP
open_shell() {
  local program
  type -P tmux > /dev/null || skip 'tmux is not installed'
  for program in cmake apt-get dpkg-query; do mock "$program"; done
  mkdir build
  mock gemmtune && mv "$scratch/bin/gemmtune" build
  # shellcheck disable=SC2317
  before_leaving() { terminal kill-server 2> /dev/null || true; }
  HOME=$scratch SHELL=/bin/sh PATH=$scratch/bin:$PATH terminal new-session -d -x 200 -y 50 "$1"
  terminal send-keys "$2; PS1=read'y> '" Enter
  screen_shows 'ready>'
}

open_bash() {
  local completion=/usr/share/bash-completion/bash_completion
  [[ -f $completion ]] || skip 'bash-completion is not installed'
  open_shell 'bash --norc --noprofile' "unset HISTFILE; source $completion"
}

open_zsh() {
  type -P zsh > /dev/null || skip 'zsh is not installed'
  open_shell 'zsh -f' 'bindkey -e; autoload compinit; compinit -u -D'
}

# completes TYPED TEXT...: the screen shows every TEXT after TYPED and two TABs.
completes() {
  local text
  terminal send-keys C-u "clear; echo clear''ed $((++attempt))" Enter
  screen_shows "cleared $attempt"
  terminal send-keys "$1" Tab Tab
  for text in "${@:2}"; do screen_shows "$text"; done
}

completes_shipped_targets() {
  completes 'make sgemm_nn_' sgemm_nn_deepbench_large sgemm_nn_bert.yaml sgemm_nn_smoke
  completes 'make be' 'make bench'
  is_absent "$calls"
}

drop_in_files() {
  add_space solutions/nn/sgemm_quick.yml
  add_problem problems/nn/my_model.yml
}

completes_dropped_in_files() {
  completes 'make sgemm_nn_my' 'make sgemm_nn_my_model'
  completes 'make sgemm_nn_my_model SOLUTION=solutions/nn/' SOLUTION=solutions/nn/sgemm_quick.yml
  is_joined_from scripts/shipped-targets.mk "$source_dir/scripts/shipped-targets.mk"
  is_absent "$calls"
}

test_bash_completes_shipped_targets() {
  open_bash
  completes_shipped_targets
}

test_zsh_completes_shipped_targets() {
  open_zsh
  completes_shipped_targets
}

test_bash_completes_dropped_in_files() {
  open_bash
  drop_in_files
  completes_dropped_in_files
}

test_zsh_completes_dropped_in_files_once_make_has_run() {
  open_zsh
  drop_in_files
  succeeds make list
  completes_dropped_in_files
}

test_the_local_completion_list_goes_with_the_last_added_file() {
  drop_in_files
  succeeds make help
  holds .local-targets.mk sgemm_nn_my_model
  rm problems/nn/my_model.yml
  succeeds make help
  is_absent .local-targets.mk
}
