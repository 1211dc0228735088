# shellcheck shell=sh
# Runs a command in a container and then ends whatever it left running.
# Arguments: its lifetime in seconds (0 is unlimited), then the command.

# The shell's own remarks, such as "Aborted", are not the command's output.
exec 2>/dev/null
(exec timeout --foreground --signal=KILL "$@" 2>&1)
status=$?
kill -KILL -1
exit "$status"
