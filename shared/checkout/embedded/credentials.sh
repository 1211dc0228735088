# shellcheck shell=sh
# Git's credential helper. printf is built into the shell, so no process list shows the password.
answer() {
    [ "$1" != get ] || printf 'username=%s\npassword=%s\n' "$FETCH_USER" "$FETCH_PASSWORD"
}
