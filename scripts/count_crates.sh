#!/usr/bin/env bash
# Checks that a new crate which depends on tenshape's default features locks at most 50 crates, and needs no C compiler.
set -euo pipefail
cd "$(dirname "$0")/.."

folder="$(mktemp -d)"
trap 'rm -rf "$folder"' EXIT
mkdir "$folder/src"
touch "$folder/src/lib.rs"
printf '%s\n' '[package]' 'name = "stranger"' 'edition = "2024"' '[dependencies]' "tenshape = { path = '$PWD' }" \
    >"$folder/Cargo.toml"
# Starting from our own lock file keeps the count from changing when another crate is released.
cp Cargo.lock "$folder"
cargo update --quiet --workspace --manifest-path "$folder/Cargo.toml"

locked=$(($(grep --count '^name = ' "$folder/Cargo.lock") - 1))
echo "The default features lock $locked crates."
[ "$locked" -le 50 ]
if grep '^name = "\(cc\|cmake\)"' "$folder/Cargo.lock"; then
    echo "The default features need a C compiler." >&2
    exit 1
fi
