# shellcheck shell=sh
# Prints what changes whenever a compiler, a tool or a library of the sandbox does. Installing or
# removing a file changes the time of its folder. A kernel is no part of it, but a processor may be:
# a project can ask for -march=native.
clang=$(command -v clang)
stat --dereference --format='%n %s %y' "$clang" "${clang%/*}" "$(command -v javac)" /etc/ld.so.cache \
    /usr/bin /usr/include /usr/include/*/ /usr/lib /usr/lib/*-linux-* /usr/lib64 /usr/share \
    /usr/local/bin /usr/local/include /usr/local/lib 2>/dev/null
grep -m 1 -E '^(flags|Features)' /proc/cpuinfo
uname -m
