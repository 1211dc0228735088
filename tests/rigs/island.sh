#!/bin/sh
# The first process of an island: sets up its namespaces, says so, and reaps until its input ends.
# Arguments: a folder of its own, and its address.
set -eu
cd "$1"

mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /var/log
# Images are unpacked here, about 5 GiB of them.
mount -t tmpfs -o size=12g tmpfs /var/lib

cover() {
    echo "$2" >"cover-${1##*/}"
    mount --bind "cover-${1##*/}" "$1"
}
# The file is often a link into /run, which is empty now.
resolver=$(readlink -m /etc/resolv.conf)
[ -e "$resolver" ] || install -D /dev/null "$resolver"
cover "$resolver" 'nameserver 127.0.0.1'
# The kubelet would set these for the whole machine.
cover /proc/sys/vm/overcommit_memory 1
cover /proc/sys/kernel/panic 10
cover /proc/sys/kernel/panic_on_oops 1
mount --make-rshared /

# Both ends of the cable are here, so the default route leads nowhere.
ip link set lo up
ip link add eth0 type veth peer name nowhere
ip address add "$2/24" dev eth0
ip link set nowhere up
ip link set eth0 up
ip route add default dev eth0

echo ready
exec tini -- cat
