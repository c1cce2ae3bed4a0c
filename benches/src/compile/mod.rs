//! What static shapes cost to compile: generated programs in which every op has a shape of its own.

mod macros;
mod small;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Args;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind};

use crate::memory::{Usage, usage};
use crate::settings::Settings;
use crate::table::{Table, Targets, figure};
use crate::timing::race;

/// Each is applied to an `x` of shape `[ROWS, COLUMNS]`.
const OPS: [&str; 10] = [
    "x.exp()",
    "&x + Tensor::<f32, _>::ones(shape![COLUMNS])",
    "x.matmul(&Tensor::<f32, _>::ones(shape![COLUMNS, 7]))",
    "x.sum_axis(Axis::<0>)",
    "x.softmax(Axis::<1>)",
    "x.transpose()",
    "x.reshape(to![COLUMNS, ROWS])",
    "x.slice(s![1..5, ..])",
    "x.concat(Axis::<0>, &x)",
    "x * 0.5",
];

/// Parts of the mangled names of kernels. A dispatched kernel cannot be inlined, so each copy has a symbol.
const KERNEL_NAMES: [&str; 3] = ["fearless_simd", "8tenshape3cpu", "avx512"];

#[derive(Args)]
pub struct Options {
    /// The numbers of ops, ascending, each at least 10
    #[arg(long, value_delimiter = ',', default_value = "500,1000,2000")]
    ops: Vec<usize>,
    /// Skip the release builds, which take minutes
    #[arg(long)]
    check_only: bool,
    /// Build only the program of small shapes
    #[arg(long)]
    small_only: bool,
    /// Another checkout of the library, to compare the build of small shapes with
    #[arg(long)]
    baseline: Option<PathBuf>,
}

/// The source of a program, with one function for each round of [`OPS`].
fn program(ops: usize) -> String {
    let statement = |index: usize| {
        // No shape is small enough to be stored inline.
        let (rows, columns) = (6 + index / 47, 17 + index % 47);
        let line = format!(
            "let x = Tensor::<f32, _>::ones(shape![ROWS, COLUMNS]); black_box({});",
            OPS[index % OPS.len()]
        );
        format!("    {}\n", line.replace("ROWS", &rows.to_string()).replace("COLUMNS", &columns.to_string()))
    };
    let mut source =
        "#[allow(unused_imports)]\nuse {std::hint::black_box, tenshape::prelude::*};\n".to_owned();
    let mut calls = String::new();
    for first in (0..ops).step_by(OPS.len()) {
        let body: String = (first..ops.min(first + OPS.len())).map(statement).collect();
        source += &format!("#[inline(never)]\nfn from_{first}() {{\n{body}}}\n");
        calls += &format!("    from_{first}();\n");
    }
    source + &format!("fn main() {{\n{calls}}}\n")
}

/// A package beside this executable, which keeps its built dependencies from one run to the next.
struct Package(PathBuf);

impl Package {
    fn create(library: &Path, folder: &str) -> Result<Self> {
        let folder = env::current_exe()?.with_file_name(folder);
        fs::create_dir_all(folder.join("src"))?;
        let path = serde_json::to_string(library)?; // TOML's strings have JSON's escapes.
        let head = "[workspace]\n[package]\nname = \"generated\"\nedition = \"2024\"\n[dependencies]";
        fs::write(folder.join("Cargo.toml"), format!("{head}\ntenshape = {{ path = {path} }}\n"))?;
        fs::copy(library.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        Ok(Self(folder))
    }

    /// Writes the program afresh, so that cargo cannot skip it, and compiles it.
    fn cargo(&self, arguments: &[&str], source: &str) -> Result<Usage> {
        fs::write(self.0.join("src/main.rs"), source)?;
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.args(arguments).args(["--quiet", "--target-dir", "target"]).env("CARGO_INCREMENTAL", "0");
        usage(cargo.current_dir(&self.0))
    }

    /// The best time of `cargo check` on each program, and its peak memory.
    fn check_all(&self, sources: &[String], settings: &Settings) -> Result<Vec<Usage>> {
        eprintln!("checking");
        self.cargo(&["check"], &program(0))?;
        let mut peaks = vec![0; sources.len()];
        let turns = sources.iter().zip(&mut peaks).map(|(source, peak)| {
            Box::new(move |_| {
                let usage = self.cargo(&["check"], source)?;
                *peak = usage.peak_bytes;
                Ok(usage.seconds)
            }) as _
        });
        let seconds = race(&mut turns.collect::<Vec<_>>(), settings)?;
        Ok(seconds
            .into_iter()
            .zip(peaks)
            .map(|(seconds, peak_bytes)| Usage { seconds, peak_bytes })
            .collect())
    }

    fn release(&self, ops: usize) -> Result<Binary> {
        eprintln!("building {ops} ops");
        let seconds = self.cargo(&["build", "--release"], &program(ops))?.seconds;
        let path = self.0.join("target/release/generated").with_extension(env::consts::EXE_EXTENSION);
        usage(&mut Command::new(&path))?;
        let bytes = fs::read(&path)?;
        let file = object::File::parse(&*bytes).with_context(|| format!("reading {}", path.display()))?;
        let is_kernel = |name: &str| KERNEL_NAMES.iter().any(|part| name.contains(part));
        Ok(Binary {
            seconds,
            file_bytes: bytes.len() as f64,
            code_bytes: file
                .sections()
                .filter(|s| s.kind() == SectionKind::Text)
                .map(|s| s.size() as f64)
                .sum(),
            kernels: file.symbols().filter(|symbol| symbol.name().is_ok_and(is_kernel)).count(),
        })
    }
}

struct Binary {
    seconds: f64,
    file_bytes: f64,
    code_bytes: f64,
    kernels: usize,
}

fn check_times(
    package: &Package,
    counts: &[usize],
    settings: &Settings,
    targets: &mut Targets,
) -> Result<()> {
    let all = [&[0], counts].concat();
    let usages = package.check_all(&all.iter().map(|&ops| program(ops)).collect::<Vec<_>>(), settings)?;

    let net = |row: usize| usages[row].seconds - usages[0].seconds;
    let mut table = Table::new(["ops", "`cargo check`, s", "ms for each op", "peak MB"]);
    for (row, &ops) in all.iter().enumerate() {
        let each = (ops > 0).then(|| 1e3 * net(row) / ops as f64);
        let Usage { seconds, peak_bytes } = usages[row];
        table.row([ops.to_string(), figure(seconds), figure(each), figure(peak_bytes as f64 / 1e6)]);
    }
    println!("{table}");
    let last = counts.len();
    let exponent = (net(last) / net(1)).ln() / (all[last] as f64 / all[1] as f64).ln();
    targets.at_most("Check time's exponent of growth (1 is linear)", 1.15, Some(exponent));
    Ok(())
}

fn binary_sizes(package: &Package, counts: &[usize], targets: &mut Targets) -> Result<()> {
    package.cargo(&["build", "--release"], &program(0))?;
    let binaries: Vec<Binary> = counts.iter().map(|&ops| package.release(ops)).collect::<Result<_>>()?;
    let mut table = Table::new([
        "ops",
        "release build, s",
        "file, kB",
        "code, kB",
        "code for each added op, B",
        "kernel symbols",
    ]);
    for (row, binary) in binaries.iter().enumerate() {
        let each = row.checked_sub(1).map(|before| {
            (binary.code_bytes - binaries[before].code_bytes) / (counts[row] - counts[before]) as f64
        });
        let [seconds, file, code] =
            [binary.seconds, binary.file_bytes / 1e3, binary.code_bytes / 1e3].map(figure);
        table.row([counts[row].to_string(), seconds, file, code, figure(each), binary.kernels.to_string()]);
    }
    println!("{table}");
    // A format that keeps its symbols in another file gives no verdict.
    let (first, last) = (binaries[0].kernels, binaries[binaries.len() - 1].kernels);
    let added =
        (first > 0).then(|| (last as f64 - first as f64) / (counts[counts.len() - 1] - counts[0]) as f64);
    targets.at_most("Kernel symbols for each added shape", 0.01, added);
    Ok(())
}

pub fn run(options: &Options, settings: &Settings) -> Result<()> {
    let counts = &options.ops;
    ensure!(
        counts.len() > 1 && counts[0] >= OPS.len() && counts.is_sorted_by(|a, b| a < b),
        "--ops needs two or more ascending numbers, from {} up, but is {counts:?}",
        OPS.len()
    );
    let library = Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("benches/ is inside the library");
    let (package, mut targets) = (Package::create(library, "generated")?, Targets::new());
    if !options.check_only {
        let baseline =
            options.baseline.as_ref().map(|path| Package::create(&path.canonicalize()?, "baseline"));
        small::build_times(&package, baseline.transpose()?.as_ref(), settings, &mut targets)?;
    }
    if options.small_only {
        targets.print();
        return Ok(());
    }
    println!("## Compiling ops on distinct shapes\n");
    check_times(&package, counts, settings, &mut targets)?;
    if !options.check_only {
        binary_sizes(&package, counts, &mut targets)?;
    }
    println!("## Compiling large inputs to the macros\n");
    macros::check_times(&package, settings, &mut targets)?;
    targets.print();
    Ok(())
}
