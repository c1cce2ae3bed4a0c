//! The build of a program with 50 small static shapes, whose loops are compiled for each shape.

use anyhow::Result;

use super::Package;
use crate::settings::Settings;
use crate::table::{Table, Targets, figure};
use crate::timing::race_for;

/// Each is applied to an `x` of shape `[ROWS, COLUMNS]`.
const OPS: [&str; 10] = [
    "x.exp()",
    "&x + Tensor::<f64, _>::ones(shape![COLUMNS])",
    "x.matmul(&x.transpose())",
    "x.sum_axis(Axis::<1>)",
    "x.reshape(to![COLUMNS, ROWS])",
    "x.slice(s![1.., ..2])",
    "x.concat(Axis::<0>, &x)",
    "&x * 0.5 + &x",
    "x.norm()",
    "x.transpose().matmul(&x).inv()",
];

/// The source of a program with a function for each shape.
fn program() -> String {
    let (mut source, mut calls) =
        ("use {std::hint::black_box, tenshape::prelude::*};\n".to_owned(), String::new());
    let statements: String = OPS.iter().map(|op| format!("    black_box({op});\n")).collect();
    let body = format!("    let x = black_box(Tensor::<f64, _>::ones(shape![ROWS, COLUMNS]));\n{statements}");
    for rows in 2..12 {
        for columns in [2, 3, 5, 8, 12] {
            let body = body.replace("ROWS", &rows.to_string()).replace("COLUMNS", &columns.to_string());
            source += &format!("#[inline(never)]\nfn of_{rows}_{columns}() {{\n{body}}}\n");
            calls += &format!("    of_{rows}_{columns}();\n");
        }
    }
    source + &format!("fn main() {{\n{calls}}}\n")
}

pub fn build_times(
    package: &Package,
    baseline: Option<&Package>,
    settings: &Settings,
    targets: &mut Targets,
) -> Result<()> {
    let (source, mut table) = (&program(), Table::new(["profile", "build, s", "baseline, s"]));
    for profile in ["dev", "release"] {
        eprintln!("building small shapes with the {profile} profile");
        let (arguments, mut turns) = (["build", "--profile", profile], Vec::new());
        for package in [package].into_iter().chain(baseline) {
            package.cargo(&arguments, &super::program(0))?;
            turns.push(Box::new(move |_| Ok(package.cargo(&arguments, source)?.seconds)) as _);
        }
        let seconds = race_for(2, &mut turns, settings)?;
        let ratio = seconds.get(1).map(|baseline| seconds[0] / baseline);
        table.row([profile.to_owned(), figure(seconds[0]), figure(seconds.get(1).copied())]);
        targets.at_most(&format!("The {profile} build of small shapes, over the baseline's"), 1.5, ratio);
    }
    println!("## Building 50 small shapes\n\n{table}");
    Ok(())
}
