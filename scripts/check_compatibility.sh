#!/usr/bin/env bash
# Checks this checkout against a release, which it reads from git:
#
#     scripts/check_compatibility.sh [commit]        the last release by default
#
# Every line of the release's API must still be there, and its doctests and examples must pass unchanged. `gpt2` and
# `minilm`, which need a model, are only compiled.
set -euo pipefail
cd "$(dirname "$0")/.."

release="${1:-f37eb0b}"
root="$PWD"
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$root/target}" CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=0
folder="$CARGO_TARGET_DIR/released"
rm -rf "$folder"
mkdir -p "$folder"
git archive "$release" | tar --extract --directory "$folder"
cd "$folder"

if grep --fixed-strings --line-regexp --invert-match --file "$root/tests/public_api.txt" tests/public_api.txt; then
    echo "These lines of the API of $release are gone." >&2
    exit 1
fi

# The release becomes a package of another name that depends on this checkout, so `tenshape::` in its examples means
# today's library. Its own library is empty, except when rustdoc collects the doctests.
features="$(sed -n 's/^feature: \(.*\)/"\1"/p' tests/public_api.txt | paste --serial --delimiters ,)"
sed --in-place Cargo.toml \
    -e 's/^name = "tenshape"$/name = "last-release"/' \
    -e 's/^version = ".*"$/version = "0.0.0"/' \
    -e "s|^tenshape-macros = .*|tenshape-macros.path = \"macros\"\ntenshape = { path = \"$root\", features = [$features] }|"
sed --in-place "s|^tenshape = { version = \"[^\"]*\", path = \"../..\"|tenshape = { path = \"$root\"|" examples/*/Cargo.toml
sed --in-place '1i #![allow(missing_docs)] #![cfg(doctest)]' src/lib.rs
cp "$root/Cargo.lock" .

scripts/install_packages.sh mesa-vulkan-drivers libvulkan1
export XDG_RUNTIME_DIR="${XDG_RUNTIME_DIR:-/tmp}"
cargo test --package last-release --all-features --doc
cargo test --package last-release --all-features --examples
cargo check --package minilm --all-targets
echo "The doctests and examples of $release pass."
