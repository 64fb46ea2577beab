# shellcheck shell=sh
# In the box: print the agent's output from its start. Then, on stderr, its status if it left one.
# Usage: follow.sh [ended]
own=$HOME/.pcc-task
ended=${1:-}
rounds=0

working() {
  # In a box that was started again, another process may have the agent's pid.
  [ -z "$ended" ] && [ ! -e "$own/status" ] || return 1
  if [ -s "$own/pid" ]; then
    read -r pid <"$own/pid"
    kill -0 "$pid" 2>/dev/null
  else
    [ "$rounds" -lt 240 ]
  fi
}

: >>"$own/output"
exec 3<"$own/output"
while working; do
  cat <&3 || exit
  rounds=$((rounds + 1))
  if [ "$rounds" -lt 10 ]; then sleep 0.05; else sleep 0.25; fi 2>/dev/null || sleep 1
done
cat <&3
echo "status $(cat "$own/status" 2>/dev/null)" >&2
