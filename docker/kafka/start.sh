#!/bin/sh
# Formats an empty volume, and runs Kafka. Arguments go to the server: --override NAME=VALUE.
set -eu
cd /opt/kafka

if [ ! -e /var/lib/kafka/data/meta.properties ]; then
    id=$(tr -d - </proc/sys/kernel/random/uuid | cut -c 1-22)
    java @jvm.options -cp 'jars/*' kafka.tools.StorageTool format \
        --cluster-id="$id" --config=server.properties
fi
exec java @jvm.options -cp 'jars/*' kafka.Kafka server.properties "$@"
