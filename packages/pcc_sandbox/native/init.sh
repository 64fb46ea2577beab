# shellcheck shell=sh disable=SC2016
# Usage: sh init.sh CALLS BOOT [HOST:PORT...]
# The first process of a native box. For each name on stdin, it starts a shell on the named pipes
# in CALLS/NAME. Being sh, it survives the `pkill node` and `pkill python` that agents are fond of.

calls=$1 boot=$2
shift 2

if [ -n "${SANDBOX_RUNTIME-}" ]; then
  # srt keeps private addresses from its proxy, which is the only way to one that is allowed.
  export NO_PROXY=localhost,127.0.0.1,::1 no_proxy=localhost,127.0.0.1,::1
fi

# The box has a loopback of its own. Each allowed port of the host's is led through srt's proxy.
for address; do
  proxy=${HTTP_PROXY#*//}
  login=$(printf %s "${proxy%@*}" | sed 's/%3D/=/g; s/%2B/+/g; s|%2F|/|g')
  case $address in
    \[*) listen="TCP6-LISTEN:${address##*:},bind=${address%:*}" ;;
    *) listen="TCP4-LISTEN:${address##*:},bind=${address%:*}" ;;
  esac
  socat "$listen,fork,reuseaddr" \
    "PROXY:localhost:$address,proxyport=${proxy##*:},proxyauth=$login" </dev/null &
  port=$(printf %04X "${address##*:}")
  while kill -0 $! && ! grep -qs ":$port 0*:0000 0A" /proc/net/tcp /proc/net/tcp6; do sleep 0.01; done
done

# Through cat, because opening /dev/stdin blocks if it is a named pipe whose writer has left.
serve='
  exec 3>"$1/status" <"$1/in" 4>"$1/out" 5>"$1/err" >/dev/null 2>&1
  echo >&3
  cat 3>&- 4>&- 5>&- | { (exec /bin/sh -c "$2" >&4 2>&5 3>&- 4>&- 5>&-); echo $? >&3; }
'

trap : HUP INT TERM
while :; do
  read -r name || continue
  # `&` would make every command ignore SIGINT. The second setsid is a leader, and so forks.
  if command -v setsid >/dev/null; then
    setsid setsid /bin/sh -c "$serve" pcc-sandbox "$calls/$name" "$boot" </dev/null
  else
    perl -e 'setpgrp, exec @ARGV unless fork' /bin/sh -c "$serve" pcc-sandbox "$calls/$name" "$boot" </dev/null
  fi
done
