# shellcheck shell=sh
# The tasks of a search through the history, for provenance.c.
#   is-at COMMIT       succeeds if the job's source is that commit's, with no edit
#   halve BAD GOODS    prints the commit to try next, or BAD if none is left
#   build BASE COMMIT  turns a copy of the base, or of another commit, into this one and builds it
#   subject COMMIT     prints the first line of its message
set -eu
export GIT_CONFIG_NOSYSTEM=1 GIT_DIR=/work/history GIT_INDEX_FILE=/work/build/revision.index

case $1 in
is-at)
    GIT_INDEX_FILE=/tmp/index
    cd /work/head
    git read-tree "$2"
    git --work-tree=. diff --quiet --ignore-submodules
    ;;
halve)
    # shellcheck disable=SC2086
    git rev-list --bisect "$2" --not $3
    ;;
build)
    cd /work/src
    [ -e "$GIT_INDEX_FILE" ] || git read-tree "$2"
    git --work-tree=. read-tree -u --reset "$3"
    unset GIT_DIR GIT_INDEX_FILE
    python3 /work/fuzz/build.py --work /work/build --only library
    ;;
subject) git log -1 --no-show-signature --format=%s "$2" ;;
esac
