# shellcheck shell=sh
# In the box: give the uploaded files a repository of their own, and print its first commit.
# Usage: prepare.sh [PROGRAM never|missing|always PACKAGE]
set -eu
own=$HOME/.pcc-task

fail() {
  echo "$*" >&2
  exit 1
}

unfit() {
  echo "$*" >&2
  exit 78
}

# An agent whose tools all fail may still end with status 0, an hour later. So try what they need.
# shellcheck source=/dev/null
try_agent() (
  . "$own/environment"
  trial=$(mktemp -d "${TMPDIR:-/tmp}/pcc.XXXXXX" 2>/dev/null) ||
    unfit "$1 cannot work in this box: it cannot write to ${TMPDIR:-/tmp}. Use another provider."
  trap 'rm -rf "$trial"' EXIT
  cd "$trial"
  [ "$(bash -c 'echo fine' 2>/dev/null)" = fine ] ||
    unfit "$1 cannot work in this box: its tools need bash. Use an image that has it."
  # The user's own wrapper may know no --version, and would do its work twice.
  ! head -c 100 "$(command -v "$1")" | head -n 1 | grep -aq '^#!.*sh\b' || exit 0
  limit=
  ! command -v timeout >/dev/null || limit="timeout 60"
  HOME=$trial $limit "$1" --version </dev/null >said 2>&1 || [ $? = 124 ] ||
    unfit "$1 cannot start in this box: $(grep . said | head -n 4 | tr '\n' ' ' | cut -c 1-400)"
)

command -v git >/dev/null || fail "the box has no git. Use an image that has it."

if [ $# -gt 0 ]; then
  [ "$(id -u)" != 0 ] || fail "the box runs commands as root, and $1 must not. Use another image."
  PATH=$own/npm/bin:$PATH
  if [ "$2" = always ] || { [ "$2" = missing ] && ! command -v "$1" >/dev/null; }; then
    npm install --global --prefix "$own/npm" --no-audit --no-fund "$3@latest" >/dev/null 2>&1 ||
      echo "Could not install the latest $3 in the box." >&2
  fi
  command -v "$1" >/dev/null || fail "the box has no $1. Install it: npm install -g $3"
  try_agent "$1"
fi

mkdir -p repo
cd repo
[ ! -f "$own/carried.tar" ] || tar -xf "$own/carried.tar"

# What a template's set-up made is no part of the project, now or when the work is collected.
made=$HOME/.pcc-template/made
set -- .
if [ -s "$made" ]; then
  sed 's/[][*?\\ ]/\\&/g; s|^|/|' "$made" >>"$own/exclude"
  while IFS= read -r path; do set -- "$@" ":(exclude,literal)$path"; done <"$made"
fi

# The base lives outside the tree, so the work can be found whatever the agent does to .git.
base=$own/base.git
rm -rf .git "$base"
GIT_DEFAULT_HASH=$(cat "$own/hash")
export GIT_DEFAULT_HASH
git init -q --template= --bare "$base"
git init -q --template=
for repository in .git "$base"; do
  mkdir -p "$repository/info"
  # The host has converted these files already, and converts the results back.
  echo '* -text -filter -ident -working-tree-encoding' >"$repository/info/attributes"
  cp "$own/exclude" "$repository/info/exclude"
done

parent=
if [ -f "$own/history.tar" ]; then
  tar -xf "$own/history.tar" -C "$base"
  [ ! -f "$base/shallow" ] || cp "$base/shallow" .git/shallow
  read -r parent _ <"$own/history"
fi

export GIT_DIR="$base" GIT_WORK_TREE="$PWD"
# One pack is several times quicker to write, and to delete, than a file for each object.
# Without the padding, glibc hands zlib's buffers back to the kernel after every file.
MALLOC_TOP_PAD_=4000000 \
  git -c core.bigFileThreshold=1 -c core.compression=0 -c core.fsync=none add -A -f -- "$@"
tree=$(git write-tree)
commit=$parent
[ -n "$parent" ] && [ "$tree" = "$(git rev-parse "$parent^{tree}")" ] ||
  commit=$(git commit-tree ${parent:+-p "$parent"} -m 'The files as the task found them' "$tree")
git update-ref HEAD "$commit"

# A folder that the project tracks is no cache, whatever its name: new files in it are work.
git ls-files -z -c -i -X "$own/exclude" >"$own/tracked"
if [ -s "$own/tracked" ]; then
  tr '\0' '\n' <"$own/tracked" | awk -F/ '
    NR == FNR { cache[$0]; next }
    { path = ""; for (i = 1; i < NF; i++) { path = path "/" $i; if ($i in cache) print path } }
  ' "$own/exclude" - | sort -u | sed 's/[][*?\\ ]/\\&/g; s/^/!/' |
    tee -a "$base/info/exclude" >>.git/info/exclude
fi
unset GIT_DIR GIT_WORK_TREE

echo "$base/objects" >.git/objects/info/alternates
[ ! -f "$base/index" ] || cp -p "$base/index" .git/index
# Gemini CLI hides the user's own git settings from the commands that it runs.
printf '[include]\npath = ~/.config/git/config\n' >>.git/config
if [ -n "$parent" ]; then
  while read -r tip branch; do git update-ref "refs/heads/$branch" "$tip"; done <"$own/history"
  git symbolic-ref HEAD "refs/heads/$(sed '1!d; s/^[^ ]* //' "$own/history")"
fi
git update-ref HEAD "$commit"
echo "$commit"
