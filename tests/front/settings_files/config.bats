#!/usr/bin/env bats
load ../../support/world

lookup() { records parallel-cc config get "$1" | jq -c '[.value, .source]'; }

@test "the environment overrides the repository's file, and that the user's" {
  same "$(lookup worktree.spares)" '[0,"default"]'
  records parallel-cc config set --global worktree.spares 1
  same "$(lookup worktree.spares)" '[1,"user"]'
  parallel-cc config set worktree.spares 2
  same "$(lookup worktree.spares)" '[2,"repository"]'
  same "$(PCC_WORKTREE_SPARES=3 lookup worktree.spares)" '[3,"environment"]'
  same "$(parallel-cc config unset worktree.spares --field source)" user
  same "$(cat .parallel-cc.json)" '{}'
  has "$(records parallel-cc config list)" '"key":"worktree.spares","value":1'
}

@test "set keeps the rest of the file as it was written" {
  printf '{\r\n\t"mine": [1,  2],\r\n\t"worktree.always": false\r\n}' >.parallel-cc.json
  parallel-cc config set worktree.always yes
  parallel-cc config set radar.delay 1m
  same "$(parallel-cc config get radar.delay --table)" 1m
  same "$(tr '\r\t\n' RTN <.parallel-cc.json)" \
    '{RNT"mine": [1,  2],RNT"worktree.always": true,RNT"radar": {RNTT"delay": "1m"RNT}RN}'
}

@test "a bad key, value or file gets one line and changes nothing" {
  run -2 parallel-cc config set worktree.spare 1
  has "$output" 'Did you mean worktree.spares?'
  run -2 parallel-cc config set worktree.copyFiles ../secret
  has "$output" 'must name paths inside the repository'
  [ ! -e .parallel-cc.json ]
  echo '{"a": 1,}' >.parallel-cc.json
  run -2 parallel-cc config set worktree.spares 1
  has "$output" 'line 1'
  same "$(cat .parallel-cc.json)" '{"a": 1,}'
  run -2 --separate-stderr parallel-cc config list
  # shellcheck disable=SC2154
  same "${#stderr_lines[@]}" 1
}

@test "set keeps a new or trusted file trusted, and never trusts another's" {
  parallel-cc config set worktree.postCreate 'make'
  parallel-cc config set worktree.spares 1
  same "$(lookup worktree.postCreate)" '["make","repository"]'
  echo '{"worktree": {"postCreate": "theirs"}}' >.parallel-cc.json
  parallel-cc config set worktree.spares 1
  same "$(lookup worktree.postCreate)" '[null,"default"]'
  same "$(records parallel-cc trust | jq -c .settings)" '{"worktree.postCreate":"theirs"}'
  same "$(lookup worktree.postCreate)" '["theirs","repository"]'
  parallel-cc trust --revoke
  same "$(lookup worktree.postCreate)" '[null,"default"]'
}
