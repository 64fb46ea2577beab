load ../support/world

branch() {
  git switch -qc "$1"
  commit "$1.txt" "$1"
  git switch -q main
}

@test "a branch is subscribed to, merged, replayed and unsubscribed from" {
  branch api
  branch café
  same "$(printf 'api\r\ncafé\n' | records pcc-merge-watch subscribe - | jq -r .state | xargs)" "waiting waiting"
  run -1 records pcc-merge-watch status api
  same "$(jq -c '[.merged, .how]' <<<"$output")" '[false,null]'

  git merge -q api
  git merge -q --no-edit café
  same "$(pcc-merge-watch subscriptions | records pcc-merge-watch status - | jq -r .how | xargs)" "fast_forward merge"
  has "$(pcc-merge-watch poll --table)" "café"
  same "$(records pcc-merge-watch events --since 1 | jq -r .branch)" café
  same "$(cd / && pcc-merge-watch events --limit 1 --field id)" 2

  same "$(records pcc-merge-watch unsubscribe api | jq -r .state)" ended
  run -1 pcc-merge-watch unsubscribe api
  same "$(records pcc-merge-watch subscriptions | jq -r '.branch + " " + .state')" "café merged"
}

@test "a session ends only its own subscription, unless it says everyone's" {
  branch api
  start_agent one
  start_agent two
  pcc-merge-watch subscribe api
  pcc-merge-watch subscribe api --session two
  same "$(pcc-merge-watch unsubscribe api --field subscriber)" one
  same "$(pcc-merge-watch unsubscribe api --everyone --field subscriber)" two
}

@test "a wrong name gets one line, and the others in the list are still done" {
  branch api
  run -2 --separate-stderr pcc-merge-watch subscribe nope main 'a b' '*' api --field branch
  same "$output" api
  # shellcheck disable=SC2154
  same "${#stderr_lines[@]}" 4
  run -2 pcc-merge-watch status nope
  has "$output" "no branch or workspace named 'nope'"
  run -2 pcc-merge-watch status api --target nope
  has "$output" "to merge into"
  run -2 pcc-merge-watch watch --interval 0
}
