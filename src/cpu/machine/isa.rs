//! The choice of instruction set, and dispatch on it.
//!
//! Kernels use the best set that the processor has. The environment variable `TENSHAPE_ISA` caps it on x86-64:
//! `avx512`, `avx2` or `sse2`. It is read once.

use std::sync::LazyLock;

const VARIABLE: &str = "TENSHAPE_ISA";

/// The caps, from the highest.
const NAMES: [&str; 3] = ["avx512", "avx2", "sse2"];

static CHOSEN: LazyLock<Level> = LazyLock::new(|| {
    let name = std::env::var_os(VARIABLE).unwrap_or_default();
    let cap = NAMES.iter().position(|known| name.eq_ignore_ascii_case(known));
    assert!(cap.is_some() || name.is_empty(), "{VARIABLE} is {name:?}, but must be one of {NAMES:?}");
    offered(cap.unwrap_or(0)).next().expect("every processor has its baseline")
});

/// The instruction sets that kernels are compiled for.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy, Debug)]
pub(crate) enum Level {
    Avx512(crate::math::Avx512),
    Avx2(fearless_simd::Avx2),
    Sse2(fearless_simd::Sse2),
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) use fearless_simd::Level;

/// Two registers at a time hide latency. Debug builds take one, which halves the code and changes no result.
#[cfg(not(debug_assertions))]
pub(crate) type Registers<T, S> = crate::math::Pair<crate::math::Native<T, S>>;
#[cfg(debug_assertions)]
pub(crate) type Registers<T, S> = crate::math::Native<T, S>;

/// Whether `I` is what an x86 processor without AVX2 falls back on. Few do, so its loops are not unrolled, which shortens
/// the build.
pub(crate) const fn is_fallback<I: crate::math::Isa>() -> bool {
    cfg!(target_arch = "x86_64") && size_of::<I::F32>() == 16
}

/// The levels that this processor has, from `NAMES[cap]` down.
#[cfg(target_arch = "x86_64")]
fn offered(cap: usize) -> impl Iterator<Item = Level> {
    let best = fearless_simd::Level::new();
    let levels = [
        crate::math::Avx512::detect().map(Level::Avx512),
        best.as_avx2().map(Level::Avx2),
        best.as_sse2().map(Level::Sse2),
    ];
    levels.into_iter().skip(cap).flatten()
}

#[cfg(not(target_arch = "x86_64"))]
fn offered(_cap: usize) -> impl Iterator<Item = Level> {
    std::iter::once(Level::new())
}

/// The instruction set that kernels use.
#[inline]
pub(crate) fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = FORCED.get() {
        return level;
    }
    *CHOSEN
}

/// `choose!(isa => body)` runs `body` with `isa` bound to the chosen instruction set's token.
macro_rules! choose {
    ($isa:ident => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let result = match $crate::cpu::machine::isa::level() {
            $crate::cpu::machine::isa::Level::Avx512($isa) => $body,
            $crate::cpu::machine::isa::Level::Avx2($isa) => $body,
            $crate::cpu::machine::isa::Level::Sse2($isa) => $body,
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = ::fearless_simd::dispatch!($crate::cpu::machine::isa::level(), $isa => $body);
        result
    }};
}

/// As [`choose!`], with `body` compiled for that set. Use it once for a slice, and mark all that `body` calls
/// `#[inline(always)]`.
macro_rules! dispatch {
    ($isa:pat => $body:expr) => {
        $crate::cpu::machine::isa::choose!(token => {
            let $isa = token;
            $crate::math::Isa::enable(token, #[inline(always)] || $body)
        })
    };
}

/// As [`dispatch!`], with one of `fearless_simd`'s tokens. AVX-512 runs the code for AVX2, which shortens the build.
macro_rules! dispatch_256 {
    ($simd:pat => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let result = match $crate::cpu::machine::isa::avx2() {
            Ok(token) => $crate::math::Isa::enable(token, #[inline(always)] || { let $simd = token; $body }),
            Err(token) => $crate::math::Isa::enable(token, #[inline(always)] || { let $simd = token; $body }),
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = $crate::cpu::machine::isa::dispatch!($simd => $body);
        result
    }};
}

pub(crate) use {choose, dispatch, dispatch_256};

/// AVX2 if kernels may use it, or else the baseline.
#[cfg(target_arch = "x86_64")]
#[inline]
pub(crate) fn avx2() -> Result<fearless_simd::Avx2, fearless_simd::Sse2> {
    match level() {
        Level::Avx512(isa) => Ok(isa.avx2()),
        Level::Avx2(isa) => Ok(isa),
        Level::Sse2(isa) => Err(isa),
    }
}

/// Whether one instruction can rearrange the bytes of a register by a table.
#[inline]
pub(crate) fn has_byte_shuffle() -> bool {
    #[cfg(target_arch = "x86_64")]
    return avx2().is_ok();
    #[cfg(not(target_arch = "x86_64"))]
    return cfg!(any(target_arch = "aarch64", target_feature = "simd128"));
}

/// Runs a plain loop, marked `#[inline(always)]`, that the compiler vectorises. It is compiled for each width of
/// register up to `BITS`: 128, 256 or 512. Each width lengthens every user's first build.
#[inline(always)]
pub(crate) fn vectorized<const BITS: usize, R>(body: impl FnOnce() -> R) -> R {
    if const { BITS == 512 } {
        dispatch!(_ => body())
    } else if const { BITS == 256 } {
        dispatch_256!(_ => body())
    } else {
        body()
    }
}

#[cfg(test)]
thread_local! {
    static FORCED: std::cell::Cell<Option<Level>> = const { std::cell::Cell::new(None) };
}

/// Runs `test` with kernels held to `level`, on this thread and on those that it hands work to.
#[cfg(test)]
pub(crate) fn with_level<R>(level: Level, test: impl FnOnce() -> R) -> R {
    struct Restore(Option<Level>);
    impl Drop for Restore {
        fn drop(&mut self) {
            FORCED.set(self.0);
        }
    }
    let _restore = Restore(FORCED.replace(Some(level)));
    test()
}

/// Runs `test` once on each instruction set that the processor offers.
#[cfg(test)]
pub(crate) fn for_each_level(mut test: impl FnMut(Level)) {
    offered(0).for_each(|level| with_level(level, || test(level)));
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use std::io::Write;

    use super::*;

    fn rank(level: Level) -> usize {
        match level {
            Level::Avx512(_) => 0,
            Level::Avx2(_) => 1,
            Level::Sse2(_) => 2,
        }
    }

    /// Also names the instruction sets of this run, past the harness's capture, so that a log shows what was tested.
    #[test]
    fn the_best_level_under_the_cap_is_chosen() {
        let cap = std::env::var(VARIABLE).unwrap_or_default().to_ascii_lowercase();
        let cap = NAMES.iter().position(|&name| name == cap).unwrap_or(0);
        let all: Vec<usize> = offered(0).map(rank).collect();
        assert_eq!(Some(&rank(level())), all.iter().find(|&&rank| rank >= cap));
        let (chosen, all) = (NAMES[rank(level())], all.iter().map(|&rank| NAMES[rank]).collect::<Vec<_>>());
        writeln!(
            std::io::stderr(),
            "Instruction sets: ops ran on {chosen}, and the kernels' own tests on {all:?}"
        )
        .unwrap();
    }
}
