# shellcheck shell=sh
# Usage: sh keeper.sh FOLDER COMMAND...
# Runs a native box from outside it, as the leader of a process group, and ends that group when the
# time in FOLDER/deadline has come. While the box is paused, the file says so instead.

folder=$1
shift

finish() {
  if [ "$(uname)" = Darwin ]; then
    # There is no pid namespace to take the box's processes with it.
    ps -axEww -o pid=,command= | while read -r pid rest; do
      case "$rest " in *" PCC_BOX=${folder##*/} "*) kill -KILL "$pid" ;; esac
    done
  fi
  kill -KILL 0
}

keep_time() {
  while read -r deadline <"$folder/deadline"; do
    if [ "$deadline" = paused ]; then left=1; else left=$((deadline - $(date +%s))); fi
    [ "$left" -gt 0 ] || break
    # In short naps, because sleep does not count the time that a laptop is shut.
    sleep $((left < 5 ? left : 5))
  done
  finish
}

keep_time </dev/null &
"$@"
finish
