#!/usr/bin/env bash
# Tests what an x86-64 Debian or Ubuntu machine can of the other platforms:
#
#     scripts/platforms.sh [check] [features] [wasm] [arm]        all four by default
#
# `check` only compiles, for the other two platforms, and `features` for this one, with the features that take long.
# All use the oldest supported Rust, which micromamba fetches from conda-forge with the matching
# standard libraries. `wasm` needs Node.
set -euo pipefail
cd "$(dirname "$0")/.."

export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}/platforms" CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=0
tests=(cargo test --locked --no-fail-fast --package tenshape --lib --test suite)

use_oldest_rust() {
    local version toolchain
    version="$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' Cargo.toml)"
    toolchain="$CARGO_TARGET_DIR/rust-$version"
    [ -x "$toolchain/bin/rustc" ] || micromamba create --yes --quiet --prefix "$toolchain" --channel conda-forge \
        {rust,rust-std-aarch64-unknown-linux-gnu,rust-std-wasm32-unknown-unknown}="$version"
    export RUSTC="$toolchain/bin/rustc"
    "$RUSTC" --version
}

check() {
    use_oldest_rust
    for target in aarch64-unknown-linux-gnu wasm32-unknown-unknown; do
        cargo check --locked --package tenshape --target "$target" --features rand,npy,safetensors,serde
    done
    # The one error that the feature `gpu` gives there must say why.
    { cargo check --locked --package tenshape --target wasm32-unknown-unknown --features gpu 2>&1 || true; } |
        grep 'does not work on WebAssembly'
}

features() {
    use_oldest_rust
    cargo check --locked --package tenshape --all-features
}

wasm() {
    use_oldest_rust
    export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER="node $PWD/scripts/run_wasm_tests.js"
    export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS="-C target-feature=+simd128"
    "${tests[@]}" --target wasm32-unknown-unknown
}

arm() {
    use_oldest_rust
    scripts/install_packages.sh qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
    # The library is optimised, so that the emulator is quick enough, and the suite is not, so that the build is.
    export RUSTC_WORKSPACE_WRAPPER="$PWD/.ci/rustc"
    "${tests[@]}" --target aarch64-unknown-linux-gnu --config profile.dev.package.tenshape.opt-level=1
}

[ $# != 0 ] || set -- check features wasm arm
for platform in "$@"; do
    case "$platform" in
        check | features | wasm | arm) ("$platform") ;;
        *) echo "unknown platform: $platform; expected check, features, wasm or arm" >&2 && exit 2 ;;
    esac
done
