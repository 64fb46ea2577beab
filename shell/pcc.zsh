# pcc for zsh: the `claude` alias, `pcd NAME`, and completions. Sourcing it starts no process.

if ! whence -p parallel-cc >/dev/null && [[ -x ${${(%):-%x}:h:h}/commands/parallel-cc ]]; then
  path+=("${${(%):-%x}:h:h}/commands")
fi

# If pcc has been removed, `claude` must go on working.
if whence -p claude-parallel >/dev/null; then
  alias claude=claude-parallel
fi

# Go to a workspace or a session's checkout; with no name, to the main checkout.
function pcd {
  local folder
  folder=$(command parallel-cc where -- "$@") && cd -- "$folder"
}

function _pcc_complete {
  local line
  local -a ask offers
  ask=("${(Q)words[1]}" __complete)
  [[ $words[1] != pcd ]] || ask=(parallel-cc __complete where)
  for line in ${(f)"$(command $ask "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null </dev/null)"}; do
    offers+=("${${line//:/\\:}/$'\t'/:}")
  done
  _describe pcc offers || _files
}

function _pcc_launcher {
  _arguments '--name[Name the session.]:name' '--here[Share this checkout.]' \
    '--base[Start from this commit.]:commit' '--target[Land on this branch.]:branch' '*:file:_files'
}

# At the first prompt, because the profile may load the completion system after this file.
function _pcc_register {
  precmd_functions=(${precmd_functions:#_pcc_register})
  (($+functions[compdef])) || { autoload -Uz compinit && compinit -i }
  compdef _pcc_complete pcd pcc parallel-cc \
    pcc-session pcc-claim pcc-merge pcc-merge-watch pcc-sync pcc-sandbox pcc-task pcc-review pcc-mcp pcc-board
  compdef _pcc_launcher claude-parallel
}
precmd_functions+=(_pcc_register)
