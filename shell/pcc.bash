# shellcheck shell=bash
# pcc for bash: the `claude` alias, `pcd NAME`, and completions. Sourcing it starts no process.

if ! type -P parallel-cc >/dev/null && [ -x "${BASH_SOURCE[0]%/*/*}/commands/parallel-cc" ]; then
  PATH=$PATH:${BASH_SOURCE[0]%/*/*}/commands
fi

# If pcc has been removed, `claude` must go on working.
if type -P claude-parallel >/dev/null; then
  alias claude=claude-parallel
fi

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
complete -o default -W '--name --here --base --target' claude-parallel
