#!/bin/sh
# Creates the database on an empty volume, and runs the server. Arguments go to the server.
set -eu

if [ ! -d "$PGDATA" ]; then
    # Under another name until it is whole, in case this container is killed.
    new=$PGDATA.new
    rm -rf "$new"
    printenv PGPASSWORD >/tmp/password
    initdb --pgdata="$new" --username=sherpa --pwfile=/tmp/password --auth=scram-sha-256 \
        --encoding=UTF8 --locale=C --no-instructions
    rm /tmp/password
    echo 'host all all all scram-sha-256' >>"$new/pg_hba.conf"
    echo 'CREATE DATABASE sherpa' | postgres --single -D "$new" postgres >/dev/null
    mv "$new" "$PGDATA"
fi
# Kubernetes may have opened the volume to its group, which the server refuses.
chmod 0700 "$PGDATA"
exec postgres --listen_addresses='*' --unix_socket_directories= --max_connections=500 "$@"
