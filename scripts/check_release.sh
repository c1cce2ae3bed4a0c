#!/usr/bin/env bash
# The slow checks that a release must pass besides `.ci/run`. Needs micromamba and Node, on Debian or Ubuntu.
set -euxo pipefail
cd "$(dirname "$0")/.."

export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=0

for feature in parallel npy safetensors gguf csv serde ndarray nalgebra rand linalg fft gpu; do
    cargo clippy --locked --no-default-features --features "$feature" -- -D warnings
done
# The file readers with overflow checks, and with a feature that any crate in a user's build can turn on.
cargo test --locked --features npy,safetensors,gguf,csv,serde,serde_json/arbitrary_precision --test suite
# The suite with its own code optimised too.
cargo test --locked --release --all-features --lib --test suite
cargo run --locked --release --example digits
scripts/check_install.sh
scripts/platforms.sh features wasm arm valgrind
