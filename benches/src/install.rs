//! The first build of an empty program that depends on tenshape, or on candle-core, with default features.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use tempfile::TempDir;

use crate::memory;
use crate::settings::Settings;
use crate::table::{Table, Targets, figure};
use crate::timing::{Turn, race_for};

/// Each profile, with its builds. A release build is long enough to outlast the machine's slow spells.
const PROFILES: [(&str, usize); 2] = [("dev", 3), ("release", 1)];

/// An empty program whose one dependency has been downloaded.
struct Program(TempDir);

impl Program {
    fn new(dependency: &str) -> Result<Self> {
        let program = Self(tempfile::tempdir()?);
        let manifest =
            format!("[package]\nname = \"empty\"\nedition = \"2024\"\n[dependencies]\n{dependency}\n");
        fs::write(program.0.path().join("Cargo.toml"), manifest)?;
        fs::create_dir(program.0.path().join("src"))?;
        fs::write(program.0.path().join("src/main.rs"), "fn main() {}\n")?;
        program.cargo(&["fetch"])?;
        Ok(program)
    }

    /// Returns the seconds that the command takes, with nothing built before.
    fn cargo(&self, arguments: &[&str]) -> Result<f64> {
        let (target, mut command) = (tempfile::tempdir()?, Command::new(env!("CARGO")));
        command.args(arguments).arg("--quiet").current_dir(&self.0).env("CARGO_TARGET_DIR", target.path());
        let start = Instant::now();
        // Cargo builds a dependency from a registry or from git without incremental state.
        memory::usage(command.env("CARGO_INCREMENTAL", "0"))?;
        Ok(start.elapsed().as_secs_f64())
    }

    fn locked(&self) -> Result<usize> {
        Ok(fs::read_to_string(self.0.path().join("Cargo.lock"))?.matches("[[package]]").count() - 1)
    }
}

pub fn run(settings: &Settings) -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let ours = Program::new(&format!("tenshape = {{ path = {root:?} }}"))?;
    let theirs = Program::new(r#"candle-core = "0.11""#)?;

    let (mut table, mut targets) = (Table::new(["first build", "tenshape", "candle-core"]), Targets::new());
    table.row(["crates locked".to_owned(), ours.locked()?.to_string(), theirs.locked()?.to_string()]);
    for (profile, rounds) in PROFILES {
        let mut turns = [&ours, &theirs].map(|program| -> Turn<'_> {
            Box::new(move |_| program.cargo(&["build", "--profile", profile]))
        });
        let seconds = race_for(rounds, &mut turns, settings)?;
        table.row([format!("`{profile}`, s"), figure(seconds[0]), figure(seconds[1])]);
        targets.at_most(&format!("`{profile}`, time over candle-core's"), 0.5, Some(seconds[0] / seconds[1]));
    }
    println!("## A first build\n\n{table}");
    targets.print();
    Ok(())
}
