#!/bin/sh
# pcc's segment, in front of whatever tmux has at the right of its status line.

theirs=$(tmux show-options -gv status-right)
case $theirs in *pcc-segment*) exit 0 ;; esac
# tmux quotes everything in a folder's name for sh, but a line break.
folder='#{s/
/_/;q:pane_current_path}/.'
tmux set-option -g @pcc-segment "${0%/*}/pcc-segment" \; \
  set-option -g status-right-length "$(($(tmux show-options -gv status-right-length) + 60))" \; \
  set-option -g status-right "#(#{q:@pcc-segment} $folder #{pane_id})$theirs"
