# shellcheck shell=sh disable=SC2154,SC2016
# Runs in the box, whatever its provider: POSIX sh, and only tools that busybox has too.
# The caller sets $step, the prefix of one step's files, and then calls one of these functions.

# Become a command in a process group of its own. macOS has no setsid.
apart() {
  if [ -n "$setsid" ]; then exec "$setsid" "$@"; fi
  exec /usr/bin/perl -e 'setpgrp; exec @ARGV' "$@"
}
setsid=$(command -v setsid)

# Where a detached step's secrets are kept, for masking its output. macOS has no folder in memory.
vault=/dev/shm
[ -w "$vault" ] || vault=${TMPDIR:-/tmp}

# run COMMAND...: with $cwd, $timeout and the function `variables`.
run() {
  [ -d "${step%/*}" ] || mkdir -p "${step%/*}"
  # This shell would add "Killed" to the command's own errors.
  exec 3>&2 2>/dev/null
  if [ -n "$timeout" ]; then
    printf '%s\n' "$timer" | (apart /bin/sh -c "$boot") >/dev/null 3>&- &
    timer_group=$!
  fi
  (
    if ! cd "$cwd"; then
      printf 'pcc-sandbox: the box has no folder %s. Give --cwd one that exists.\n' "$cwd" >&3
      exit 125
    fi
    variables
    export PCC_STEP="$mark"
    apart /bin/sh -c 'echo $$ >"$1"; shift; exec "$@"' pcc-sandbox "$step.pid" "$@" 2>&3 3>&-
  )
  status=$?
  if [ -e "$step.late" ]; then
    wait
    status=124
  elif [ -n "$timeout" ]; then
    kill -KILL "$timer_group" "-$timer_group"
  fi
}

in_front() {
  run "$@"
  rm -f "$step.pid" "$step.late"
  exit "$status"
}

# Start $runner so that it outlives this shell, and wait until it has begun.
detach() {
  mkdir -p "${step%/*}" && cat >"$step.in" || exit
  # `&` would make it ignore SIGINT. The second setsid finds itself a leader, and so forks.
  if [ -n "$setsid" ]; then set -- setsid; else set -- /usr/bin/perl -e 'exec @ARGV unless fork'; fi
  [ "$(printf '%s\n' "$runner" | (apart "$@" /bin/sh -c "$boot") 2>/dev/null)" = begun ]
}

behind() {
  [ -z "$secrets" ] || (umask 77 && printf '%s' "$secrets" >"$vault/$mark")
  true >"$step.out" 2>"$step.err" && echo $$ >"$step.runner" && echo begun || exit
  exec <"$step.in" >>"$step.out" 2>>"$step.err"
  rm -f "$step.in"
  run "$@"
  if [ -e "$step.late" ]; then outcome=timeout; else outcome=exited; fi
  echo "$outcome $status $(date +%s)" >"$step.status"
}

time_out() {
  until [ -s "$step.pid" ]; do sleep 0.05; done
  sleep "$timeout" && true >"$step.late" && stop
}

# Signal the step's group and, where /proc shows them, the children that have left it.
signal() {
  strays=$(grep -lsxzF "PCC_STEP=$mark" /proc/[0-9]*/environ | cut -d/ -f3)
  # shellcheck disable=SC2086
  kill "-$1" "-$group" $strays
  [ -n "$strays" ] || kill -0 "-$group"
}

stop() {
  exec 2>/dev/null
  tries=0
  until read -r group <"$step.pid"; do
    [ $((tries += 1)) -lt 20 ] || return 0
    sleep 0.05
  done
  signal TERM
  tries=0
  while signal 0 && [ $((tries += 1)) -lt 50 ]; do sleep 0.1; done
  signal KILL
  return 0
}

# await_news BYTES: wait, for ten seconds at most, while the step runs and has printed just so much.
await_news() {
  tries=0
  while [ ! -e "$step.status" ] && [ $((tries += 1)) -lt 50 ]; do
    case $(wc -c "$step.out" "$step.err") in *" $1 total" | *"$nl$1 total") ;; *) break ;; esac
    if [ "$tries" -lt 10 ]; then sleep 0.02; else sleep 0.25; fi
  done 2>/dev/null
}

# report OUT ERR SIZE: the outcome, the secrets and an empty line; then SIZE bytes of each stream,
# from those offsets. The outcome is read first, so that an ended step's output is whole.
report() {
  exec 3>&2 2>/dev/null
  if ! read -r pid <"$step.runner"; then
    outcome=unknown
  elif kill -0 "$pid"; then
    outcome=running
  else
    outcome=lost
  fi
  read -r ended <"$step.status" && outcome=$ended
  echo "$outcome"
  [ ! -f "$vault/$mark" ] || head -c "$3" "$vault/$mark"
  echo
  [ ! -f "$step.out" ] || tail -c "+$(($1 + 1))" "$step.out" | head -c "$3"
  [ ! -f "$step.err" ] || tail -c "+$(($2 + 1))" "$step.err" | head -c "$3" >&3
}
