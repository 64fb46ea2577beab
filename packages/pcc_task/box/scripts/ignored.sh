# shellcheck shell=sh disable=SC2016
# In the box, after collect.sh: print the files that it left behind, other than caches.
# Usage: ignored.sh BYTES
# Output: their names, each ended by a NUL; one more NUL; and tar archives of them, cut off at BYTES.
own=$HOME/.pcc-task
limit=$1
cd repo || exit
export GIT_DIR="$own/base.git" GIT_WORK_TREE="$PWD" GIT_INDEX_FILE="$own/collected"
export LC_ALL=C COPYFILE_DISABLE=1 TAR_OPTIONS=--no-unquote

left() { git ls-files -z -o -X "$GIT_DIR/info/exclude" "$@"; }

left -- '*/CACHEDIR.TAG' '*/pyvenv.cfg' | tr '\n\0' '\1\n' |
  sed 's|[^/]*$||; s/[][*?\\ ]/\\&/g; s|^|/|' >"$own/caches"
left -X "$own/caches" >"$own/left" || exit

# sized TESTS: the plain files of that size. git lists a nested repository as one folder.
sized() {
  [ ! -s "$own/left" ] || tr '\n\0' '\1\n' <"$own/left" | sed 's|^|./|; s|/$||' | tr '\1\n' '\n\0' |
    xargs -0 sh -c 'find "$@" -name .git -prune -o -type f $0 -print0' "$1"
}

# The small ones first: they are the likeliest to be work, and one large file must not crowd them out.
for sizes in '-size -65536c' '-size +65535c -size -4194304c' '-size +4194303c'; do
  sized "$sizes -size -${limit}c"
done >"$own/fitting" 2>/dev/null
cat "$own/fitting"
sized "! -size -${limit}c" 2>/dev/null
printf '\0'
[ ! -s "$own/fitting" ] || xargs -0 tar -cf - <"$own/fitting" 2>/dev/null | head -c "$limit"
