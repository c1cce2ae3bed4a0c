//! Times tenshape beside its peers. `docs/performance.md` gives the method.
//!
//! A suite is a module with its `Options` and a `run`, and a variant of [`Suite`].

use anyhow::Result;
use clap::{Parser, Subcommand};

mod memory;
mod python;
mod settings;
mod table;
mod timing;

mod all;
mod compile;
mod expressions;
mod files;
#[cfg(feature = "gpu")]
mod gpu;
mod install;
mod json;
mod kernels;
mod llama;
mod model;
mod resnet;
mod small;
mod sweep;
mod training;

/// Times tenshape beside its peers, and prints Markdown.
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    suite: Suite,
    #[command(flatten)]
    settings: settings::Settings,
}

#[derive(Subcommand)]
enum Suite {
    /// The kernels and the everyday ops in every setting that has a target, then the model and the gradients
    All(all::Options),
    /// Single ops, beside NumPy, PyTorch, ndarray, candle and nalgebra
    Kernels(kernels::Options),
    /// Ops at the shapes and dtypes of ported programs, beside NumPy and PyTorch
    Everyday(expressions::Options),
    /// Factorisations, large and in batches, beside LAPACK as NumPy, SciPy and PyTorch ship it
    Linalg(expressions::Options),
    /// The Array API's functions and everyday NumPy, beside NumPy
    Scientific(expressions::Options),
    /// The `heat` and `arm` examples, beside their twins in NumPy
    Ports(expressions::Options),
    /// Convolution, pooling, resizing and Fourier transforms, beside PyTorch and SciPy
    Images(expressions::Options),
    /// The same kinds of op in odd sizes, layouts and dtypes
    OddImages(expressions::Options),
    /// The ResNet example beside PyTorch and ONNX Runtime, and the peak memory of convolutions
    Resnet(resnet::Options),
    /// Half-precision weights and attention, beside NumPy and PyTorch
    Language(expressions::Options),
    /// The Llama example, beside llama.cpp and PyTorch
    Llama(llama::Options),
    /// Small static shapes and Kalman filters, beside nalgebra
    Small(small::Options),
    /// Every op in every dtype, layout and shape, beside its own best case and a copy
    Sweep(sweep::Options),
    /// The MiniLM example, beside PyTorch, candle and ONNX Runtime
    Model(model::Options),
    /// Training steps, the optimiser and losses, beside PyTorch
    Steps(expressions::Options),
    /// Gradients of a small network, of a loop over rows and of MiniLM, beside PyTorch and candle
    Training(training::Options),
    /// Single ops on the GPU, beside PyTorch on CUDA
    #[cfg(feature = "gpu")]
    Gpu(gpu::Options),
    /// The check time and binary size of programs with many distinct shapes
    Compile(compile::Options),
    /// A first build with default features, beside candle-core's
    Install,
    /// Loading a large `.npy` file and a table of text beside NumPy, and mapping safetensors
    Files(files::Options),
    /// Reading a tensor from JSON, beside Python's `json` and NumPy
    Json(json::Options),
}

fn main() -> Result<()> {
    let Arguments { suite, settings } = Arguments::parse();
    anyhow::ensure!(!cfg!(debug_assertions), "the times of a debug build mislead: add `--release`");
    for (name, value) in settings.variables() {
        // SAFETY: no other thread has been started.
        #[allow(unsafe_code)]
        unsafe {
            std::env::set_var(name, value);
        }
    }
    memory::warm_allocator();
    match suite {
        Suite::All(options) => all::run(&options, &settings),
        Suite::Kernels(options) => kernels::run(&options, &settings),
        Suite::Everyday(options) => expressions::run(&expressions::everyday::LIST, &options, &settings),
        Suite::Linalg(options) => expressions::run(&expressions::linalg::LIST, &options, &settings),
        Suite::Scientific(options) => expressions::run(&expressions::scientific::LIST, &options, &settings),
        Suite::Ports(options) => expressions::run(&expressions::ports::LIST, &options, &settings),
        Suite::Images(options) => expressions::run(&expressions::images::LIST, &options, &settings),
        Suite::OddImages(options) => expressions::run(&expressions::images::ODD, &options, &settings),
        Suite::Resnet(options) => resnet::run(&options, &settings),
        Suite::Language(options) => expressions::run(&expressions::language::LIST, &options, &settings),
        Suite::Llama(options) => llama::run(&options, &settings),
        Suite::Small(options) => small::run(&options, &settings),
        Suite::Sweep(options) => sweep::run(&options, &settings),
        #[cfg(feature = "gpu")]
        Suite::Gpu(options) => gpu::run(&options, &settings),
        Suite::Install => install::run(&settings),
        Suite::Json(options) => json::run(&options, &settings),
        Suite::Steps(options) => expressions::run(&expressions::steps::LIST, &options, &settings),
        Suite::Training(options) => training::run(&options, &settings),
        Suite::Model(options) => model::run(&options, &settings),
        Suite::Compile(options) => compile::run(&options, &settings),
        Suite::Files(options) => files::run(&options, &settings),
    }
}
