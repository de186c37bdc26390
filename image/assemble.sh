#!/bin/sh
# Lays out all that the image holds: the binary, the libraries that it links, and the bundled guests, compiled.
# Usage: assemble.sh BINARY FOLDER
set -eu
umask 022
install -D "$1" "$2/usr/local/bin/windlass"
ldd "$1" | grep -o '/[^ ]*' | xargs -I {} install -D {} "$2{}"
WINDLASS_CACHE_DIR="$2/var/cache/windlass" "$1" compile
