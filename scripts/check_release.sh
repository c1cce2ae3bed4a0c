#!/usr/bin/env bash
# The slow checks that a release must pass besides `.ci/run`. Needs micromamba and Node, on Debian or Ubuntu.
#
#     scripts/check_release.sh [step]...        all of them by default
#
# It goes on after a failure, and ends with each step's result and time. Their output is in `target/release-checks`.
set -euo pipefail
cd "$(dirname "$0")/.."

export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=0
export XDG_RUNTIME_DIR="${XDG_RUNTIME_DIR:-/tmp}"
logs="${CARGO_TARGET_DIR:-target}/release-checks"
features="$(sed -n 's/^feature: //p' tests/public_api.txt | grep --invert-match '^default$')"

# The tests with their own code optimised too, in one build for two steps. `.ci/run` tests the GPU on an optimised library.
on_cpu="$(grep --invert-match '^gpu$' <<<"$features" | paste --serial --delimiters ,)"
optimised=(cargo test --locked --release --no-fail-fast --features "$on_cpu" --lib --test suite --test allocations)

# Valgrind gives a zero from a negated multiply-add the wrong sign, and gets two of AVX's comparisons with NaN wrong. These tests
# notice. The step `optimised` runs them on the real processor, and other tests run the same kernels under Valgrind.
misemulated=(
    recorded_f64_are_within_bounds results_are_near_the_correctly_rounded_ones a_sample_of_f32_is_within_bounds
    results_match_tensorflow_js nan_and_infinity_give_an_error_or_spread_within_their_own_matrix
    cpu::tests::elementwise::{binary_takes_any_layout,every_op_agrees_with_the_scalar_one,every_tail_length}
)

run() {
    case "$1" in
        lints)
            for feature in $features; do
                cargo clippy --locked --no-default-features --features "$feature" -- -D warnings
            done
            ;;
        # The file readers with overflow checks, and with a feature that any crate in a user's build can turn on.
        readers) cargo test --locked --features npy,safetensors,gguf,csv,serde,serde_json/arbitrary_precision --test suite ;;
        optimised)
            "${optimised[@]}"
            cargo run --locked --release --features "$on_cpu" --example digits
            ;;
        # Valgrind hides AVX-512, so this covers the AVX2 and SSE2 kernels. The unit tests of threads take it many minutes each,
        # and are left to those of the suite.
        valgrind)
            CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER="valgrind --quiet --error-exitcode=1 --leak-check=full \
                --show-leak-kinds=definite --errors-for-leak-kinds=definite" \
                "${optimised[@]}" -- --skip=cpu::tests::threads "${misemulated[@]/#/--skip=}"
            ;;
        install) scripts/check_install.sh ;;
        compatibility) scripts/check_compatibility.sh ;;
        features | wasm | arm) scripts/platforms.sh "$1" ;;
        *) echo "unknown step: $1" >&2 && exit 2 ;;
    esac
}

# Runs each step in turn that no other worker has claimed.
work() {
    for step in "$@"; do
        mkdir "$logs/$step" 2>/dev/null || continue
        local start=$SECONDS result=passed
        # In the background, since bash ignores `set -e` within a command whose status is tested.
        run "$step" >"$logs/$step/log" 2>&1 &
        wait $! || result=FAILED
        printf '%-14s %s in %d s\n' "$step" "$result" $((SECONDS - start)) | tee --append "$logs/results"
    done
}

# Much of each step takes one core, so two workers take steps from opposite ends of the list. Cargo locks a folder while it
# builds there, and the steps at the two ends use different ones.
[ $# != 0 ] || set -- optimised valgrind install readers compatibility lints features arm wasm
rm -rf "$logs"
mkdir -p "$logs"
scripts/install_packages.sh mesa-vulkan-drivers libvulkan1 valgrind qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
mapfile -t reversed < <(printf '%s\n' "$@" | tac)
work "$@" &
work "${reversed[@]}" &
wait

for step in $(awk '$2 == "FAILED" { print $1 }' "$logs/results"); do
    printf '\n== The end of %s\n' "$logs/$step/log"
    tail --lines 40 "$logs/$step/log"
done
printf '\n== [%ds]\n' "$SECONDS"
cat "$logs/results"
[ "$(grep --count ' passed in ' "$logs/results")" = $# ]
