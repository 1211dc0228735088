#!/bin/bash -eu
# Builds the library and the fuzzers that recipe.json lists. To change the build, edit that file.
set -eu
library="$SRC/{{name}}"
harnesses="$SRC/{{harnesses}}"
fuzzers="{{fuzzers}}"

# A package may have put another Java before the image's JDK.
export PATH="${JAVA_HOME:+$JAVA_HOME/bin:}$PATH"

# build.py takes the library from src/ beside its own folder, and builds a copy.
stage=$(mktemp -d "${WORK:-/tmp}/fuzzers.XXXXXX")
ln -s "$library" "$stage/src"
cp -R "$harnesses" "$stage/fuzz"
python3 "$stage/fuzz/build.py" --work "$stage/work"

for fuzzer in $fuzzers; do
    if [ -d "$harnesses/seeds/$fuzzer" ]; then
        python3 -m zipfile -c "$OUT/${fuzzer}_seed_corpus.zip" "$harnesses/seeds/$fuzzer"/*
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
