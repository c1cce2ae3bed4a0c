//! What the macros cost to compile when their input is large.

use anyhow::Result;

use super::Package;
use crate::settings::Settings;
use crate::table::{Table, Targets, figure};

/// Each input is also checked at this many times its size.
const GROWTH: usize = 4;

struct Input {
    name: &'static str,
    size: usize,
    source: fn(usize) -> String,
}

const INPUTS: [Input; 4] = [
    Input { name: "`tensor![f32: ..]` of floats", size: 25_000, source: |len| literal("f32:", len, "0.0") },
    Input {
        name: "The same with one `f32::NAN`",
        size: 25_000,
        source: |len| literal("f32:", len, "f32::NAN"),
    },
    Input { name: "The same with no prefix", size: 25_000, source: |len| literal("", len, "f32::NAN") },
    Input { name: "Fields under `derive(Tensors)`", size: 200, source: derive },
];

fn literal(prefix: &str, len: usize, last: &str) -> String {
    let floats: String = (1..len).map(|k| format!("{:.4}, ", (k as f64).sin())).collect();
    format!("fn main() {{\n    let _ = tenshape::tensor![{prefix} {floats}{last}];\n}}\n")
}

/// A struct that is generic over the backend, and whose fields all differ in shape.
fn derive(fields: usize) -> String {
    let field = |k: usize| format!("    layer{k}: Tensor<f32, shape![{}, 3], B>,\n", k + 2);
    let fields: String = (0..fields).map(field).collect();
    let model = format!("#[derive(Tensors)]\npub struct Model<B: Backend> {{\n{fields}}}");
    format!("use tenshape::prelude::*;\n{model}\nfn main() {{}}\n")
}

pub fn check_times(package: &Package, settings: &Settings, targets: &mut Targets) -> Result<()> {
    let mut sources = vec!["fn main() {}\n".to_owned()];
    sources.extend(INPUTS.iter().flat_map(|input| [input.size, GROWTH * input.size].map(input.source)));
    let usages = package.check_all(&sources, settings)?;
    let (empty, pairs) = (&usages[0], usages[1..].as_chunks().0);

    let mut table = Table::new(["input", "size", "`cargo check`, s", "peak MB", "exponent of growth"]);
    let mut steepest = 0f64;
    for (input, [small, large]) in INPUTS.iter().zip(pairs) {
        let exponent = ((large.seconds - empty.seconds) / (small.seconds - empty.seconds)).log(GROWTH as f64);
        steepest = steepest.max(exponent);
        let [seconds, peak, exponent] = [large.seconds, large.peak_bytes as f64 / 1e6, exponent].map(figure);
        table.row([input.name.to_owned(), (GROWTH * input.size).to_string(), seconds, peak, exponent]);
    }
    println!("{table}");
    targets.at_most("A macro's exponent of growth (1 is linear)", 1.15, Some(steepest));
    let [plain, prefixed, bare] = [0, 1, 2].map(|row| pairs[row][1].seconds);
    targets.at_most(
        "A literal's time with one expression, against none",
        1.5,
        Some(prefixed.max(bare) / plain),
    );
    Ok(())
}
