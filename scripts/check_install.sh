#!/usr/bin/env bash
# Runs the README's first example in a new crate outside the checkout: once with tenshape from a git URL, which gives
# the last commit, and once from the `.crate` files that `cargo package` builds.
set -euo pipefail
cd "$(dirname "$0")/.."

root="$PWD"
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$root/target}"
folder="$(mktemp -d)"
trap 'rm -rf "$folder"' EXIT

# Makes the crate, with the arguments as the lines that follow `[dependencies]`, and runs it.
run_example() {
    printf '%s\n' '[package]' 'name = "stranger"' 'edition = "2024"' '[dependencies]' "$@" >"$folder/Cargo.toml"
    rm -f "$folder/Cargo.lock"
    cargo run --quiet --manifest-path "$folder/Cargo.toml"
}

mkdir "$folder/src"
{
    echo 'fn main() {'
    awk '/^```rust/ { inside = 1; next } inside && /^```/ { exit } inside' README.md
    echo '}'
} >"$folder/src/main.rs"
grep --quiet assert_eq "$folder/src/main.rs"

run_example "tenshape = { git = \"file://$root\" }"
echo "The crate works from git."

cargo package --quiet --package tenshape --package tenshape-macros --no-verify --allow-dirty
for crate in tenshape tenshape-macros; do
    mkdir "$folder/$crate"
    tar --extract --strip-components=1 --directory "$folder/$crate" --file "$CARGO_TARGET_DIR"/package/"$crate"-[0-9]*.crate
done
run_example 'tenshape = { path = "tenshape" }' '[patch.crates-io]' 'tenshape-macros = { path = "tenshape-macros" }'
echo "The packaged crates work."
