//! Printing. `Display` matches TensorFlow.js byte for byte; `Debug` never rounds.
//!
//! All but `tensor` works on an `Array<Cpu>`, so it is compiled once and serves run-time dtypes too.

mod cell;
mod elision;
mod grid;
mod html;
mod number;
mod tensor;

use std::fmt::{self, Formatter};

use self::cell::{Case, Scientific, Style};
use self::elision::Elision;
use self::grid::Grid;
use crate::backend::{Array, Cpu};
use crate::dtype::DType;

pub(crate) fn display(x: &Array<Cpu>, f: &mut Formatter<'_>) -> fmt::Result {
    let style = match f.precision() {
        Some(decimals) if x.dtype.is_float() || x.dtype.is_complex() => Style::Fixed(decimals),
        _ if x.rank() == 0 && !x.dtype.is_complex() => Style::Bare,
        _ => Style::Rounded,
    };
    display_in(style, x, f)
}

fn scientific(case: Case, x: &Array<Cpu>, f: &mut Formatter<'_>) -> fmt::Result {
    display_in(Style::Scientific(Scientific { case, decimals: f.precision() }), x, f)
}

fn display_in(style: Style, x: &Array<Cpu>, f: &mut Formatter<'_>) -> fmt::Result {
    f.write_str("Tensor\n")?;
    if f.alternate() {
        let dims: Vec<String> = x.dims().iter().map(usize::to_string).collect();
        writeln!(f, "  dtype: {}\n  rank: {}", numpy_name(x.dtype), x.rank())?;
        writeln!(f, "  shape: [{}]\n  values:", dims.join(","))?;
    }
    Grid::new(x, style, Elision::long_axes(x.dims())).aligned().write_as_tensorflow(f)
}

/// Prints the blocks that evcxr turns into a result: a notebook shows the HTML, and the terminal the text.
/// Each is one line, so that no element can pass for the end of a block.
pub(crate) fn show_in_notebook(x: &Array<Cpu>) {
    let block = |kind: &str, line: &dyn fmt::Display| {
        println!("EVCXR_BEGIN_CONTENT {kind}\n{line}\nEVCXR_END_CONTENT")
    };
    block("text/html", &fmt::from_fn(|f| html::table(x, f)));
    block("text/plain", &fmt::from_fn(|f| debug("Tensor", x, f)));
}

/// Shows `x` as a struct called `name`.
pub(crate) fn debug(name: &str, x: &Array<Cpu>, f: &mut Formatter<'_>) -> fmt::Result {
    let elision = if f.sign_plus() { Elision::none(x.dims()) } else { Elision::past_limit(x.dims()) };
    let grid = Grid::new(x, Style::Faithful, elision);
    f.debug_struct(name)
        .field("dtype", &format_args!("{}", x.dtype))
        .field("shape", &format_args!("{:?}", x.dims()))
        .field("values", &fmt::from_fn(|f| grid.write_as_rust(f.alternate(), f)))
        .finish()
}

/// TensorFlow.js's names are NumPy's, but for `string`.
fn numpy_name(dtype: DType) -> &'static str {
    match dtype {
        DType::Bool => "bool",
        DType::I8 => "int8",
        DType::I16 => "int16",
        DType::I32 => "int32",
        DType::I64 => "int64",
        DType::U8 => "uint8",
        DType::U16 => "uint16",
        DType::U32 => "uint32",
        DType::U64 => "uint64",
        DType::F16 => "float16",
        DType::BF16 => "bfloat16",
        DType::F32 => "float32",
        DType::F64 => "float64",
        DType::C64 => "complex64",
        DType::C128 => "complex128",
        DType::String => "string",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::Span;

    fn printed(x: &Array<Cpu>) -> String {
        fmt::from_fn(|f| display(x, f)).to_string()
    }

    #[test]
    fn a_view_prints_as_its_copy_does() {
        let x = Array::from_iter(&[25, 2, 23], (0..1150).map(|i| i * i * i % 9973 / (i % 97 + 1))).unwrap();
        let every_third = Span { start: 1, len: 8, step: 3 };
        for view in [x.clone().move_axis(0, 2), x.clone().flip(0).flip(2), x.slice_axis(2, every_third)] {
            assert_eq!(printed(&view), printed(&view.clone().contiguous().unwrap()));
        }
    }

    #[test]
    fn a_broadcast_prints_without_visiting_its_repeats() {
        let column = Array::from_vec(&[2, 1], vec![1, 22]).unwrap();
        let huge = column.clone().broadcast(&[isize::MAX as usize / 64, 2, 21]).unwrap();
        assert_eq!(printed(&huge), printed(&column.broadcast(&[21, 2, 21]).unwrap().contiguous().unwrap()));
    }
}
