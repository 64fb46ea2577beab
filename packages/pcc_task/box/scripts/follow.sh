# shellcheck shell=sh
# In the box: print the agent's output from its start. Then, on stderr, its status if it left one.
# Usage: follow.sh [ended] [LAUNCH]
own=$HOME/.pcc-task
ended=${1:-}
launch=${2:-}
rounds=0

working() {
  # In a box that was started again, another process may have the agent's pid.
  [ -z "$ended" ] && [ ! -e "$own/status$launch" ] || return 1
  if [ -s "$own/pid$launch" ]; then
    read -r pid <"$own/pid$launch"
    kill -0 "$pid" 2>/dev/null
  else
    [ "$rounds" -lt 100 ]
  fi
}

: >>"$own/output"
exec 3<"$own/output"
while working; do
  cat <&3 || exit
  rounds=$((rounds + 1))
  # Each round starts two processes, which adds up over a night.
  if [ "$rounds" -lt 10 ]; then sleep 0.05; elif [ "$rounds" -lt 40 ]; then sleep 0.25; else
    sleep 1
  fi 2>/dev/null || sleep 1
done
cat <&3
echo "status $(cat "$own/status$launch" 2>/dev/null)" >&2
