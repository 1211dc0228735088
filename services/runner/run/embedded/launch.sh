# shellcheck shell=sh
# Runs a fuzzer, then prints the CPU time that it used.
# Addresses reach libFuzzer through comparisons and the stack's depth. Docker keeps them random.
if [ -n "$HARNESS_REPEATABLE" ] && setarch -R true 2>/dev/null; then
    set -- setarch -R "$@"
fi
"$@"
status=$?
echo
times
exit "$status"
