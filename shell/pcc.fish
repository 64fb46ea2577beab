# pcc for fish: the `claude` alias, `pcd NAME`, and completions. Sourcing it starts no process.

set -l commands (string replace -r '[^/]*/[^/]*$' commands -- (status filename))
if not command -q parallel-cc; and test -x $commands/parallel-cc
    set -gx PATH $PATH $commands
end

# If pcc has been removed, `claude` must go on working.
if command -q claude-parallel
    alias claude claude-parallel
end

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
complete -c claude-parallel -l target -x -d 'Land on this branch.'
