#!/bin/sh
# pcc's segment, in front of whatever tmux has at the right of its status line.

theirs=$(tmux show-options -gv status-right)
case $theirs in *pcc-segment*) exit 0 ;; esac
tmux set-option -g @pcc-segment "${0%/*}/pcc-segment" \; \
  set-option -g status-right-length "$(($(tmux show-options -gv status-right-length) + 60))" \; \
  set-option -g status-right "#(#{q:@pcc-segment} #{q:pane_current_path}/. #{pane_id})$theirs"
