#!/bin/sh
# Succeeds once the daemon answers and has the runtime image.
exec docker image inspect --format '{{.Id}}' "$SHERPA_RUNTIME_IMAGE"
