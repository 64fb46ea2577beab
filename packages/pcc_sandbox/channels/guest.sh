# shellcheck shell=sh disable=SC2016
# Runs in a machine that a service gave us, and adds what the service lacks.

# Where we are root, commands cannot reach it. Cloudflare's bridge writes files nowhere but under /workspace.
control=/workspace/.pcc

# Cloudflare's stock bridge runs us as a user who owns little but /workspace.
top=
[ "$(id -u)" = 0 ] || [ -w /work ] || top=/workspace
work=$top/work home=$top/home/box

set_up() {
  mkdir -p "$work" "$home" "$control" && chmod 700 "$home" "$control" || exit
  if [ "$(id -u)" = 0 ]; then
    chown 1000:1000 /work /home/box || exit
    grep -qs '^[^:]*:[^:]*:1000:' /etc/passwd || (echo box:x:1000:1000::/home/box:/bin/sh >>/etc/passwd)
  fi
  as_box /bin/sh -c 'cd "$0" && cd && dd if=/dev/null 2>/dev/null | base64' "$work"
}

as_box() {
  set -- env HOME="$home" USER=box "$@"
  [ "$(id -u)" != 0 ] || set -- setpriv --reuid=1000 --regid=1000 --clear-groups --no-new-privs "$@"
  "$@"
}

live_for() {
  echo $(($(date +%s) + $1 + 1)) >"$control/new" && mv "$control/new" "$control/deadline"
}

has_time() {
  [ -f "$control/deadline" ] && read -r deadline <"$control/deadline" || return 1
  left=$((deadline - $(date +%s)))
  [ "$left" -gt 0 ]
}

keep_time() {
  while has_time; do sleep $((left < 5 ? left : 5)); done
  as_box /bin/sh -c 'kill -KILL -1'
}

# fed CALL COMMAND...: its input arrives as the files CALL.N.SIZE, and last CALL.N.end.
fed() {
  call=$control/$1
  shift
  true >"$call" || exit
  feed 2>/dev/null | { as_box "$@"; rm -f "$call" "$call".*; }
}

feed() {
  next=0 naps=0
  while [ -e "$call" ]; do
    for piece in "$call.$next".*; do size=${piece##*.}; done
    [ "$size" != end ] || return
    if [ -f "$piece" ] && [ "$(wc -c <"$piece")" -eq "$size" ]; then
      cat "$piece" && rm "$piece" || return
      next=$((next + 1)) naps=0
    elif [ $((naps += 1)) -lt 50 ]; then
      sleep 0.02
    else
      sleep 0.25
    fi
  done
}
