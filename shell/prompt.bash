# shellcheck shell=bash
# pcc's segment, in front of whatever prompt bash has.

_pcc_segment_program=${BASH_SOURCE[0]%/*}/pcc-segment

# A theme may set PS1 anew before each prompt, so this runs last and looks each time.
_pcc_prompt() {
  # shellcheck disable=SC2016 # bash expands it when it draws the prompt.
  local status=$? ours='${_pcc_segment-}'
  # shellcheck disable=SC2034
  _pcc_segment=$("$_pcc_segment_program" 2>/dev/null)
  [[ $PS1 == *"$ours"* ]] || ! shopt -q promptvars || PS1=$ours$PS1
  return "$status"
}

if [[ ${PROMPT_COMMAND[*]-} != *_pcc_prompt* ]]; then
  if [[ -n ${PROMPT_COMMAND[1]-} ]]; then
    PROMPT_COMMAND+=(_pcc_prompt)
  else
    # It may be exported, to a bash that has not read this file.
    # shellcheck disable=SC2016,SC2179
    PROMPT_COMMAND+=$'\n''${_pcc_segment_program:+_pcc_prompt}'
  fi
fi
