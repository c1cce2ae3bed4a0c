//! The first build of an empty program that depends on tenshape, or on candle-core, with default features.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::Result;

use crate::memory;
use crate::table::{Table, Targets, figure};

/// Returns the crates locked, and the seconds of a debug and of a release build. Downloads are not timed.
fn measure(dependency: &str) -> Result<(usize, [f64; 2])> {
    let folder = tempfile::tempdir()?;
    let manifest = format!("[package]\nname = \"empty\"\nedition = \"2024\"\n[dependencies]\n{dependency}\n");
    fs::write(folder.path().join("Cargo.toml"), manifest)?;
    fs::create_dir(folder.path().join("src"))?;
    fs::write(folder.path().join("src/main.rs"), "fn main() {}\n")?;
    let cargo = |arguments: &[&str]| -> Result<f64> {
        let (mut command, start) = (Command::new(env!("CARGO")), Instant::now());
        command
            .args(arguments)
            .arg("--quiet")
            .current_dir(&folder)
            .env("CARGO_TARGET_DIR", folder.path().join("target"));
        // Cargo builds a dependency from a registry or from git without incremental state.
        memory::usage(command.env("CARGO_INCREMENTAL", "0"))?;
        Ok(start.elapsed().as_secs_f64())
    };
    cargo(&["fetch"])?;
    let locked = fs::read_to_string(folder.path().join("Cargo.lock"))?.matches("[[package]]").count() - 1;
    Ok((locked, [cargo(&["build"])?, cargo(&["build", "--release"])?]))
}

pub fn run() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let (ours, theirs) =
        (measure(&format!("tenshape = {{ path = {root:?} }}"))?, measure(r#"candle-core = "0.11""#)?);
    let mut table = Table::new(["library", "crates locked", "debug build, s", "release build, s"]);
    for (name, (locked, [debug, release])) in [("tenshape", ours), ("candle-core", theirs)] {
        table.row([name.to_owned(), locked.to_string(), figure(debug), figure(release)]);
    }
    println!("## A first build\n\n{table}");
    let mut targets = Targets::new();
    for (profile, name) in ["Debug", "Release"].into_iter().enumerate() {
        targets.at_most(
            &format!("{name} build, time over candle-core's"),
            0.5,
            Some(ours.1[profile] / theirs.1[profile]),
        );
    }
    targets.print();
    Ok(())
}
