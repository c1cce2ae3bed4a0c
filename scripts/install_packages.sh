#!/usr/bin/env bash
# Installs the named Debian or Ubuntu packages, unless they are all there.
set -euo pipefail

if ! dpkg --status "$@" >/dev/null 2>&1; then
    as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update --quiet=2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --quiet=2 --no-install-recommends "$@"
fi
