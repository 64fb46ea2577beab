# pcc for zsh: the `claude` alias, `pcd NAME`, and completions. Sourcing it starts no process.

if ! whence -p parallel-cc >/dev/null && [[ -x ${${(%):-%x}:h:h}/commands/parallel-cc ]]; then
  path+=("${${(%):-%x}:h:h}/commands")
fi

_pcc_launchers=${${(%):-%x}:a:h}/launchers

# Make the agent $1 start through pcc, by the command $2. An alias or a function that the user has
# for it is kept, and runs with launchers/ on PATH.
function _pcc_alias {
  local agent=$1 own=${aliases[$1]-}
  # If pcc has been removed, the agent must go on working.
  whence -p ${2%% *} >/dev/null || return 0
  [[ $own != *(_pcc_through|claude-parallel|pcc-session)* ]] || return 0
  [[ -z $own ]] || unalias $agent
  if (($+functions[$agent])) && [[ $functions[$agent] != *_pcc_through* ]]; then
    [[ $functions[$agent] != *'builtin autoload -X'* ]] || autoload +X $agent
    _pcc_define _pcc_function_$agent $agent "$functions[$agent]"
    functions[$agent]="_pcc_through _pcc_function_$agent \"\$@\""
  fi
  if [[ -n $own ]]; then
    _pcc_define _pcc_alias_$agent $agent "$own \"\$@\""
    alias $agent="_pcc_through _pcc_alias_$agent"
  elif ((!$+functions[$agent])); then
    alias $agent="$2"
  fi
}

# Define the function $1 with the body $3. A line that starts the agent $2 by its path gets pcc.
function _pcc_define {
  emulate -L zsh -o extended_glob
  local line body match mbegin mend
  for line in "${(@f)3}"; do
    if [[ $line == (#b)([[:blank:]]#([[:IDENT:]]##=[^\ \"\']#\ ##)#)(\"#[~/\$][^\ =]#/$2\"#\ *) ]]; then
      line="$match[1]pcc-launch $match[3]"
    fi
    body+=$line$'\n'
  done
  functions[$1]=$body
}

function _pcc_through {
  local -x PATH=$_pcc_launchers:$PATH
  "$@"
}

_pcc_alias claude claude-parallel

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
    '--base[Start from this commit.]:commit' '--target[Land on this branch.]:branch' \
    '--branch[Continue this branch.]:branch' '--pr[Continue this pull request.]:number' '*:file:_files'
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
