# pcc for fish: the `claude` alias, `pcd NAME`, and completions. Sourcing it starts no process.

set -l commands (string replace -r '[^/]*/[^/]*$' commands -- (status filename))
if not command -q parallel-cc; and test -x $commands/parallel-cc
    set -gx PATH $PATH $commands
end

set -g _pcc_launchers (string replace -r '[^/]*$' launchers -- (status filename))

# Make AGENT start through pcc, by the command LAUNCH. A function or an alias that the user has for
# it is kept, and runs with launchers/ on PATH.
function _pcc_alias -a agent launch
    # If pcc has been removed, the agent must go on working.
    command -q (string split ' ' -- $launch)[1]; or return 0
    if not functions -q $agent
        alias $agent $launch
    else if not functions $agent | string match -qr '^[^#]*(_pcc_function_|claude-parallel|pcc-session)'
        # A line that starts the agent by its path gets pcc.
        set -l by_path '^(\s*(?:\w+=[^ "\']* +)*)("?[~/$][^ =]*/'$agent'"? )'
        printf '%s\n' (functions $agent | string replace -r "^function $agent\b" "function _pcc_function_$agent" |
            string replace -r -- $by_path '$1pcc-launch $2') | source
        function $agent -V agent
            set -lx PATH $_pcc_launchers $PATH
            _pcc_function_$agent $argv
        end
    end
end

_pcc_alias claude claude-parallel

function pcd --description 'Go to a workspace, or to the main checkout'
    set -l folder (command parallel-cc where -- $argv); and cd $folder
end

function __pcc_complete
    set -l words (commandline -opc)
    set -l partial (commandline -ct)
    set -l ask $words[1] __complete
    test $words[1] = pcd; and set ask parallel-cc __complete where
    set -e words[1]
    set -l offers (command $ask $words "$partial" 2>/dev/null </dev/null)
    set -q offers[1]; or set offers (__fish_complete_path "$partial")
    string join \n -- $offers
end

for name in pcd pcc parallel-cc \
    pcc-session pcc-claim pcc-merge pcc-merge-watch pcc-sync pcc-sandbox pcc-task pcc-review pcc-mcp pcc-board
    complete -c $name -f -a '(__pcc_complete)'
end
complete -c claude-parallel -l name -x -d 'Name the session.'
complete -c claude-parallel -l here -d 'Share this checkout.'
complete -c claude-parallel -l base -x -d 'Start from this commit.'
complete -c claude-parallel -l branch -x -d 'Continue this branch.'
complete -c claude-parallel -l pr -x -d 'Continue this pull request.'
complete -c claude-parallel -l target -x -d 'Land on this branch.'
