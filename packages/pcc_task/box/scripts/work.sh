# shellcheck shell=sh
# In the box: run the agent, once. Its output stays here until the host has masked it.
# Usage: work.sh [LAUNCH [the COMMAND that resumes its conversation]...]
own=$HOME/.pcc-task
launch=${1:-}
[ $# -eq 0 ] || shift
mkdir "$own/started$launch" 2>/dev/null || exit 0
echo $$ >"$own/pid$launch"
input=$own/resume-prompt
[ $# -gt 0 ] || { input=$own/prompt && set -- sh "$own/agent"; }
exec <"$input" >>"$own/output" 2>&1
if [ -n "$launch" ]; then
  # The agent may have been stopped in the middle of a line.
  [ -z "$(tail -c 1 "$own/output")" ] || echo
  echo "pcc-task: launch $launch"
fi

PATH=$own/npm/bin:$PATH
# shellcheck source=/dev/null
. "$own/environment"
cd repo || exit

# When the step is stopped, outlive the agent: what it writes as it ends is work too.
stopped=
trap 'stopped=yes' TERM
# This shell would add "Terminated" to the agent's own output.
exec 2>/dev/null
(exec "$@" 2>&1)
status=$?
[ -n "$stopped" ] || { echo "$status" >"$own/status.new" && mv "$own/status.new" "$own/status$launch"; }
exit "$status"
