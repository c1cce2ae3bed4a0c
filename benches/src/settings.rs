//! The options that every suite takes, and the environment variables that hold each library to them.

use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

const THREAD_VARIABLES: [&str; 5] =
    ["RAYON_NUM_THREADS", "CANDLE_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"];

const AVX2_VARIABLES: [(&str, &str); 6] = [
    ("TENSHAPE_ISA", "avx2"),
    ("NPY_DISABLE_CPU_FEATURES", "X86_V4 AVX512_ICL AVX512_SPR"),
    ("OPENBLAS_CORETYPE", "Haswell"),
    ("ATEN_CPU_CAPABILITY", "avx2"),
    ("MKL_ENABLE_INSTRUCTIONS", "AVX2"),
    ("ONEDNN_MAX_CPU_ISA", "AVX2"),
];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Isa {
    /// Each library chooses
    Best,
    /// No AVX-512, in the libraries that can be told so at run time
    Avx2,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every suite")]
pub struct Settings {
    /// Threads for each library
    #[arg(long, global = true, default_value = "1")]
    pub threads: NonZero<usize>,
    /// The widest instruction set to use
    #[arg(long, global = true, value_enum, default_value_t = Isa::Best)]
    pub isa: Isa,
    /// Turns that each library gets at each workload
    #[arg(long, global = true, default_value = "10")]
    pub rounds: NonZero<usize>,
    /// A Python that has the packages of benches/python/requirements.txt
    #[arg(long, global = true, env = "TENSHAPE_PYTHON", default_value = "python3")]
    pub python: PathBuf,
}

impl Settings {
    /// The variables to set before any library starts. Python inherits them.
    pub fn variables(&self) -> impl Iterator<Item = (&'static str, String)> {
        let threads = THREAD_VARIABLES.map(|name| (name, self.threads.to_string()));
        let caps = AVX2_VARIABLES.into_iter().filter(|_| self.isa == Isa::Avx2);
        threads.into_iter().chain(caps.map(|(name, value)| (name, value.to_owned())))
    }

    /// The conditions of this run, including any cap on instructions that it inherited.
    pub fn describe(&self) -> String {
        let cap = |(name, _)| Some(format!(", `{name}={}`", std::env::var(name).ok()?));
        let caps: String = AVX2_VARIABLES.into_iter().filter_map(cap).collect();
        let plural = if self.threads.get() == 1 { "" } else { "s" };
        format!("{} thread{plural} on {}{}{caps}", self.threads, std::env::consts::ARCH, widest_vectors())
    }
}

fn widest_vectors() -> &'static str {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if is_x86_feature_detected!("avx512f") {
        return " with AVX-512";
    } else if is_x86_feature_detected!("avx2") {
        return " with AVX2";
    }
    ""
}
