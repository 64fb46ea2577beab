# pcc's segment, in front of whatever prompt fish has.

set -g __pcc_segment_program (string replace -r '[^/]*$' pcc-segment -- (status filename))

# At the first prompt, because the profile may define fish_prompt after this file.
function __pcc_wrap_prompt --on-event fish_prompt
    functions -e __pcc_wrap_prompt
    functions -q fish_prompt; or return
    functions fish_prompt | string match -q '*__pcc_their_prompt*'; and return
    functions -e __pcc_their_prompt
    functions -c fish_prompt __pcc_their_prompt
    function fish_prompt
        # Theirs runs first, while $status is still the last command's.
        set -l theirs (__pcc_their_prompt | string collect -N)
        # In one printf: fish may put a builtin's output before that of an earlier program.
        set -l ours (test -x $__pcc_segment_program; and $__pcc_segment_program)
        printf %s $ours $theirs
    end
end
