# shellcheck shell=sh
# Runs a fuzzer, then prints the CPU time that it used.
"$@"
status=$?
echo
times
exit "$status"
