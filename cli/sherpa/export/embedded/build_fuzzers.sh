#!/bin/bash -eu
set -eu
cd "$SRC/{{name}}"
harnesses="$SRC/{{harnesses}}"
fuzzers="{{fuzzers}}"

# {{build}}

if [ -f "$harnesses/seeds.zip" ]; then
    python3 -m zipfile -e "$harnesses/seeds.zip" "$WORK/seeds"
fi
for fuzzer in $fuzzers; do
    if [ -d "$WORK/seeds/$fuzzer" ]; then
        python3 -m zipfile -c "$OUT/${fuzzer}_seed_corpus.zip" "$WORK/seeds/$fuzzer"/*
    fi
    if [ -f "$harnesses/$fuzzer.options" ]; then
        cp "$harnesses/$fuzzer.options" "$OUT/"
    fi
    # The machines that fuzz have the C runtime, and none of the packages that are installed here.
    ldd "$OUT/$fuzzer" 2>/dev/null | while read -r name _ path _; do
        case $name in
        lib[cm].so* | libdl.so* | librt.so* | libpthread.so* | libresolv.so* | libgcc_s.so*) ;;
        lib*) [ -e "$OUT/$name" ] || cp "$path" "$OUT/$name" ;;
        esac
    done
done
