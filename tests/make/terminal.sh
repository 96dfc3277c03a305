# shellcheck shell=bash disable=SC2154
# Typing into real shells.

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

clear_screen() {
  terminal send-keys C-u "clear; echo clear''ed $((++attempt))" Enter
  screen_shows "cleared $attempt"
}

# completes TYPED TEXT...: the screen shows every TEXT after TYPED and two TABs.
completes() {
  local text
  clear_screen
  terminal send-keys "$1" Tab Tab
  for text in "${@:2}"; do screen_shows "$text"; done
  # The second TAB's make may still be writing in the checkout.
  clear_screen
}
