#!/bin/sh
# Runs the Docker daemon, and gets it the runtime images. Arguments go to dockerd.
set -eu
cd /opt/sherpa

readonly RETRY_SEC=10
readonly user="${SHERPA_USER:-10001:10001}"
readonly mirror="${SHERPA_DOCKER_REGISTRY_MIRROR:-}"
export http_proxy="${SHERPA_DOCKER_HTTP_PROXY:-}"
export https_proxy="${SHERPA_DOCKER_HTTPS_PROXY:-}"
export no_proxy="${SHERPA_DOCKER_NO_PROXY:-}"

# A cgroup of version 2 hands its controllers down only while it holds no process itself. A
# privileged pod sees the node's whole tree, so the view is first narrowed to this container's.
delegate_cgroup() {
    umount /sys/fs/cgroup
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    mkdir -p /sys/fs/cgroup/daemon
    controllers=$(sed 's/[^ ][^ ]*/+&/g' /sys/fs/cgroup/cgroup.controllers)
    # A health check may enter between the two writes.
    for _ in 1 2 3 4 5; do
        xargs -r -n 1 </sys/fs/cgroup/cgroup.procs >/sys/fs/cgroup/daemon/cgroup.procs || true
        echo "$controllers" >/sys/fs/cgroup/cgroup.subtree_control && return
    done
    false
}

# Takes the image's name and its Dockerfile.
get_image() {
    case $1 in
    */*) docker pull --quiet "$1" ;;
    *)
        docker build --force-rm --network host --tag "$1" \
            --build-arg BASE="$SHERPA_RUNTIME_BASE" \
            --build-arg http_proxy --build-arg https_proxy --build-arg no_proxy \
            - <"$2"
        ;;
    esac
}

provide_image() {
    docker image inspect "$1" >/dev/null 2>&1 || get_image "$@"
}

provide_runtime_images() {
    until docker version >/dev/null 2>&1; do sleep 0.2; done
    until provide_image "$SHERPA_RUNTIME_IMAGE" runtime-cpp.Dockerfile; do
        echo "Cannot get the image $SHERPA_RUNTIME_IMAGE; trying again in $RETRY_SEC seconds." >&2
        sleep "$RETRY_SEC"
    done
    # A site that has no Java jobs need not be able to get this one, so the pauses grow.
    pause=$RETRY_SEC
    until provide_image "$SHERPA_RUNTIME_JAVA_IMAGE" runtime-java.Dockerfile; do
        echo "Cannot get the image $SHERPA_RUNTIME_JAVA_IMAGE; trying again in $pause seconds." >&2
        sleep "$pause"
        pause=$((pause * 2))
    done
}

if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
    [ -n "${OWN_CGROUP_VIEW:-}" ] || exec env OWN_CGROUP_VIEW=1 unshare --cgroup sh start.sh "$@"
    delegate_cgroup
else
    findmnt --noheadings --raw --types cgroup --options ro --output TARGET |
        xargs -r -n 1 mount -o remount,bind,rw
fi

# Docker and the kubelet create a missing folder as root. A network volume may refuse the change.
chown "$user" /output /scratch || echo "Make sure that $user may write to these folders." >&2
# A container that is restarted still has the last run's process ids.
rm -rf /run/docker /run/docker.pid

case $mirror in
'') ;;
*://*) set -- --registry-mirror="$mirror" "$@" ;;
*) set -- --registry-mirror="https://$mirror" "$@" ;;
esac

provide_runtime_images &
# A sandbox has either no network or this container's, so there is no bridge to set up.
exec dockerd --host="$DOCKER_HOST" --group="${user#*:}" --log-level=warn \
    --bridge=none --iptables=false --ip-forward=false --ip-masq=false "$@"
