# shellcheck shell=sh
# In the box: run the agent, once. Its output stays here until the host has masked it.
own=$HOME/.pcc-task
mkdir "$own/started" 2>/dev/null || exit 0
echo $$ >"$own/pid"
exec <"$own/prompt" >>"$own/output" 2>&1

PATH=$own/npm/bin:$PATH
# shellcheck source=/dev/null
. "$own/environment"
cd repo || exit

# When the step is stopped, outlive the agent: what it writes as it ends is work too.
stopped=
trap 'stopped=yes' TERM
# This shell would add "Terminated" to the agent's own output.
exec 2>/dev/null
(exec sh "$own/agent" 2>&1)
status=$?
[ -n "$stopped" ] || { echo "$status" >"$own/status.new" && mv "$own/status.new" "$own/status"; }
exit "$status"
