# shellcheck shell=sh
# Asks Git about a working tree of which tree/ holds only the Git directory and the ignore files.
# Reads the NUL-terminated list `paths`, and writes `commit` and the lists `tracked` and `ignored`.
export GIT_CONFIG_NOSYSTEM=1 GIT_DIR=.git
cd tree || exit

# Before the first commit there is none.
git rev-parse --verify --quiet HEAD >../commit
git ls-files -z >../tracked || exit
# The status is 1 if nothing is ignored.
git check-ignore --no-index --stdin -z <../paths >../ignored || [ $? = 1 ]
