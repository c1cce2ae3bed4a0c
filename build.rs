//! Writes the table that links common axis lengths with typenum. `src/shape/lengths.rs` explains it.
//! Also sets `cfg(unoptimised)`, since debug assertions do not tell whether the optimiser runs.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs, io};

/// The vocabularies of BERT, GPT-2, RoBERTa, T5 and others, which are often the length of an axis.
const VOCABULARIES: [usize; 8] = [28996, 30522, 32128, 49408, 50257, 50265, 128256, 151936];

/// The members are public API, since a computed length off the table is `Dyn`: they never change.
fn members() -> BTreeSet<usize> {
    let small = 0..=2048;
    let round = (1..=256).flat_map(|m| (0..=20).map(move |k| m << k)).filter(|&n| n <= 1 << 20);
    let halvings = VOCABULARIES.into_iter().flat_map(|n| (0..8).map(move |k| n >> k));
    small.chain(round).chain(halvings).collect()
}

fn number(n: usize) -> String {
    if n == 0 { "UTerm".to_owned() } else { format!("UInt<{}, B{}>", number(n / 2), n % 2) }
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(unoptimised)");
    if env::var("OPT_LEVEL").is_ok_and(|level| level == "0") {
        println!("cargo::rustc-cfg=unoptimised");
    }

    let members = members();
    let dim = |n: usize| match n {
        1 => "One".to_owned(),
        _ if members.contains(&n) => format!("Len<{n}>"),
        _ => "Dyn".to_owned(),
    };
    let row = |&n: &usize| {
        let (num, even, odd) = (number(n), dim(2 * n), dim(2 * n + 1));
        format!("impl Row for Len<{n}> {{ type Entry = ({num}, {even}, {odd}); }}\n")
    };
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("lengths.rs"), members.iter().map(row).collect::<String>())
}
