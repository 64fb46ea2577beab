# shellcheck shell=sh
# In the box: print the work since BASE, without disturbing the agent. The message for what is
# uncommitted comes on stdin.
# Usage: collect.sh BASE [FOLDER to take even if it is ignored]
# Output: lines of "COMMIT NAME", an empty line, and a pack. Nothing at all if there is no work.
# On stderr, a line if there are files for ignored.sh to fetch.
set -eu
own=$HOME/.pcc-task
base=$1
scratch=$own/collect.$$
mkdir -p "$scratch"
trap 'rm -rf "$scratch"' EXIT
cat >"$scratch/message"
cd repo

head=$(git --git-dir=.git rev-parse -q --verify 'HEAD^{commit}' 2>/dev/null) || head=$base
git --git-dir=.git for-each-ref --no-merged="$head" --format='%(objectname) %(refname:short)' \
  refs/heads >"$scratch/tips" 2>/dev/null || :
[ ! -s .git/logs/refs/stash ] && [ ! -d .git/reftable ] ||
  git --git-dir=.git log -g --format='%H %gd' refs/stash -- >>"$scratch/tips" 2>/dev/null || :

# From here on the agent's hooks and settings for the repository play no part.
export GIT_DIR="$own/base.git" GIT_WORK_TREE="$PWD" GIT_INDEX_FILE="$scratch/index"
export GIT_ALTERNATE_OBJECT_DIRECTORIES="$PWD/.git/objects"
{ cp -p .git/index "$GIT_INDEX_FILE" && git ls-files -s -v >"$scratch/listed"; } 2>/dev/null || {
  rm -f "$GIT_INDEX_FILE" "$scratch/listed"
  git read-tree "$head"
}
# An index can be told to overlook changes to a file. Then start a fresh one with the same entries.
if grep -q '^[a-zS]' "$scratch/listed" 2>/dev/null; then
  git ls-files -s -z >"$scratch/entries"
  rm "$GIT_INDEX_FILE"
  git update-index -z --index-info <"$scratch/entries"
fi

# A repository that the agent made inside this one would come home as a bare commit id. git takes
# it for a plain folder once the index has a file under it, and `add` drops that file again.
empty=$(git hash-object -w --stdin </dev/null)
for _ in 1 2 3 4; do
  {
    git ls-files -s | sed -n "s/^160000 [0-9a-f]* [0-3].//p"
    git ls-files -o --exclude-standard | sed -n -e 's|/$||p' -e 's|/"$|"|p'
  } | sed -e 's|"$|/.pcc-folder"|' -e t -e 's|$|/.pcc-folder|' >"$scratch/nested"
  [ -s "$scratch/nested" ] || break
  while IFS= read -r path; do
    printf '100644 %s\t%s\n' "$empty" "$path"
  done <"$scratch/nested" | git update-index --replace --index-info
done

git add -A
[ -z "${2:-}" ] || [ ! -d "$2" ] || git add -A -f -- "$2"
left=$(git ls-files -o --directory --no-empty-directory -X "$GIT_DIR/info/exclude" | sed 1q)
[ -z "$left" ] || { cp "$GIT_INDEX_FILE" "$scratch/collected" && mv "$scratch/collected" "$own"; }
tree=$(git write-tree)
[ "$tree" = "$(git rev-parse "$head^{tree}")" ] ||
  head=$(git commit-tree --no-gpg-sign -p "$head" -F "$scratch/message" "$tree")

# What is uncommitted, or on no branch, in a worktree that the agent added.
for admin in "$PWD"/.git/worktrees/*; do
  [ -f "$admin/gitdir" ] || continue
  link=$(cat "$admin/gitdir")
  case $link in /*) ;; *) link=$admin/$link ;; esac
  [ -f "$link" ] || continue
  tip=$(git --git-dir="$admin" rev-parse -q --verify 'HEAD^{commit}') || continue
  tree=$(
    cd "${link%/*}"
    export GIT_WORK_TREE="$PWD" GIT_INDEX_FILE="$scratch/other-index"
    git read-tree "$tip" && git add -A && git write-tree
  )
  if [ "$tree" != "$(git rev-parse "$tip^{tree}")" ]; then
    tip=$(git commit-tree --no-gpg-sign -p "$tip" -F "$scratch/message" "$tree")
  elif git --git-dir="$admin" symbolic-ref -q HEAD >/dev/null ||
    git merge-base --is-ancestor "$tip" "$head"; then
    continue
  fi
  echo "$tip the worktree ${admin##*/}" >>"$scratch/tips"
done
[ -z "$left" ] || echo "has ignored files" >&2
[ "$head" != "$base" ] || [ -s "$scratch/tips" ] || exit 0

{
  echo "^$base" && echo "$head" && cut -d' ' -f1 "$scratch/tips"
  [ ! -f "$own/history" ] || sed 's/ .*//; s/^/^/' "$own/history"
} >"$scratch/range"
{
  git rev-list --objects --no-object-names --stdin <"$scratch/range"
  # The host has never seen the base, and needs its trees to tell what has changed.
  git rev-list --objects --no-object-names --filter=blob:none -n 1 "$base"
  # Nor need it have a file that was only moved.
  git rev-list --stdin <"$scratch/range" | sed "s/\$/ $base/" | git diff-tree --stdin -r |
    sed -n 's/^:[0-7]* 1[02]0[0-7]* [0-9a-f]* \([0-9a-f]*\) .*/\1/p'
} >"$scratch/objects"
echo "$head HEAD"
cat "$scratch/tips"
echo
git pack-objects -q --stdout --window=0 <"$scratch/objects"
