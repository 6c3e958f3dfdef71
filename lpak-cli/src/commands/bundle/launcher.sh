#!/bin/sh
# Starts the game with its packs. The shim goes by descriptor, because LD_PRELOAD splits a path at spaces and colons.
here=$(readlink -f -- "$0") || exit 126
here=${here%/*}
# An empty LPAK_TREE asks for the packs as they are now, not as a launcher that started this script has them.
export LPAK_TREE= LPAK_INDEX="$here/packs.index" LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}/proc/self/fd/9"
exec "$here/"@PROGRAM@ "$@" 9<"$here/liblpak_preload.so"
