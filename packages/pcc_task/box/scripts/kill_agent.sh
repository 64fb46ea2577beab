# shellcheck shell=sh
# In the box: end the agent and all that it started, with no chance to tidy up.
# Usage: kill_agent.sh [LAUNCH]
own=$HOME/.pcc-task

descendants() {
  if [ -d /proc/self ]; then
    grep -ls "^PPid:[[:space:]]*$1\$" /proc/[0-9]*/status | cut -d/ -f3
  else
    pgrep -P "$1"
  fi | while read -r child; do
    echo "$child"
    descendants "$child"
  done
}

[ ! -e "$own/status${1:-}" ] && read -r pid <"$own/pid${1:-}" || exit 0
# shellcheck disable=SC2046
kill -KILL $(descendants "$pid") 2>/dev/null || :
