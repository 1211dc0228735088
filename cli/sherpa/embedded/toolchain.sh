#!/bin/sh
# Runs in the sandbox: builds and runs a small fuzzer, as a job would.

give_up() {
    echo "$1 Install the packages that scripts/packages.txt lists, as \`make\` and the .deb do."
    exit 1
}

for tool in clang clang++ llvm-symbolizer llvm-cov llvm-profdata cmake make git python3; do
    command -v "$tool" >/dev/null || give_up "$tool is missing."
done

echo 'int LLVMFuzzerTestOneInput(const char *data, unsigned long size) { return 0; }' >probe.c
clang -fsanitize=fuzzer,address,undefined -fprofile-instr-generate probe.c -o probe 2>log ||
    give_up "clang cannot link a fuzzer: $(head -n 1 log)."

if ! ./probe -runs=10 >log 2>&1; then
    echo "a fuzzer does not run: $(grep -m 1 -i error log)." \
        "Use LLVM 17 or later, and no debugger or filter that blocks ptrace."
    exit 1
fi
clang --version | head -n 1
