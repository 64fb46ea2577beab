# pcc's segment, in front of whatever prompt zsh has. psvar needs no PROMPT_SUBST.

typeset -g _pcc_segment_program=${${(%):-%x}:h}/pcc-segment

# A theme may set PROMPT anew before each prompt, so this looks each time.
function _pcc_prompt {
  [[ -o prompt_percent ]] || return 0
  emulate -L zsh
  psvar[19]=$("$_pcc_segment_program" 2>/dev/null)
  [[ $PROMPT == *%19v* ]] || PROMPT=%19v$PROMPT
}
precmd_functions=(${precmd_functions:#_pcc_prompt} _pcc_prompt)
