# shellcheck shell=bash
# pcc for bash: the `claude` alias, `pcd NAME`, and completions. Sourcing it starts no process.

if ! type -P parallel-cc >/dev/null && [ -x "${BASH_SOURCE[0]%/*/*}/commands/parallel-cc" ]; then
  PATH=$PATH:${BASH_SOURCE[0]%/*/*}/commands
fi

_pcc_launchers=${BASH_SOURCE[0]%/*}/launchers

# Make the agent $1 start through pcc, by the command $2. An alias or a function that the user has
# for it is kept, and runs with launchers/ on PATH.
function _pcc_alias {
  local agent=$1 own
  # If pcc has been removed, the agent must go on working.
  type -P "${2%% *}" >/dev/null || return 0
  if declare -F "$agent" >/dev/null; then
    own=$(declare -f "$agent")
    if [[ $own != *_pcc_through* ]]; then
      _pcc_define "_pcc_function_$agent" "$agent" "${own#*$'\n'}"
      eval "function $agent { _pcc_through _pcc_function_$agent \"\$@\"; }"
    fi
  fi
  if alias "$agent" >/dev/null 2>&1; then
    own=$(alias "$agent")
    eval "own=${own#*=}"
    [[ $own != *_pcc_through* && $own != *claude-parallel* && $own != *pcc-session* ]] || return 0
    unalias "$agent"
    _pcc_define "_pcc_alias_$agent" "$agent" "{"$'\n'"$own \"\$@\""$'\n'"}"
    set -- "$agent" "_pcc_through _pcc_alias_$agent"
  elif declare -F "$agent" >/dev/null; then
    return 0
  fi
  # shellcheck disable=SC2139
  alias "$agent=$2"
}

# Define the function $1 with the body $3. A line that starts the agent $2 by its path gets pcc.
function _pcc_define {
  local line body='' by_path="^( *([A-Za-z_][A-Za-z_0-9]*=[^ \"']* +)*)([\"]?[~/\$][^ =]*/$2[\"]? .*)"
  while IFS= read -r line; do
    [[ ! $line =~ $by_path ]] || line="${BASH_REMATCH[1]}pcc-launch ${BASH_REMATCH[3]}"
    body+=$line$'\n'
  done <<<"$3"
  eval "function $1 $body"
}

function _pcc_through {
  local PATH=$_pcc_launchers:$PATH
  "$@"
}

_pcc_alias claude claude-parallel

# Go to a workspace or a session's checkout; with no name, to the main checkout.
function pcd {
  local folder
  folder=$(command parallel-cc where -- "$@") && cd -- "$folder" || return
}

_pcc_complete() {
  local word words=("$1" __complete)
  [ "$1" != pcd ] || words=(parallel-cc __complete where)
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    printf -v word %q "$word"
    COMPREPLY+=("$word")
  done < <(command "${words[@]}" "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null </dev/null)
}

complete -F _pcc_complete pcd
complete -o default -F _pcc_complete pcc parallel-cc \
  pcc-session pcc-claim pcc-merge pcc-merge-watch pcc-sync pcc-sandbox pcc-task pcc-review pcc-mcp pcc-board
complete -o default -W '--name --here --base --target --branch --pr' claude-parallel
