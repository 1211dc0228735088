# shellcheck shell=sh
# Succeeds if the first server in this image's package sources has an address.
host=$(apt-get update --print-uris | sed -n 's|^[^/]*//\([^/:]*\).*|\1|p' | head -n 1)
[ -z "$host" ] || getent hosts "$host"
