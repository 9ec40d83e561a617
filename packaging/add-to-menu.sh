#!/bin/sh
# Puts the build in this folder into the desktop's menu, for this user. Run it again after moving the folder.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
case $here in *[\"\`\$\\%]*)
    echo "A desktop entry cannot name this folder. Move it to a path without \" \` \$ \\ or %." >&2
    exit 2
esac
menu=${XDG_DATA_HOME:-$HOME/.local/share}/applications
mkdir -p "$menu"
{
    grep -v -e '^Exec=' -e '^Icon=' "$here/evader.desktop"
    printf 'Exec="%s/evader" --desktop\nIcon=%s/evader.png\n' "$here" "$here"
} >"$menu/evader.desktop"
echo "Evader is in the menu."
