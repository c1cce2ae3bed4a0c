//! Each op of a convolution as a batch of matrix products, whose elements are read where they lie.
//!
//! | op | rows | columns | terms |
//! |---|---|---|---|
//! | `Forward` | Output channels | Images and windows | Input channels and taps |
//! | `Transposed` | Input channels | Images and positions | Output channels and taps |
//! | `ByWeight` | Output channels | Input channels and taps | Images and windows |
//!
//! There is a matrix for each group. A strided `Transposed` has one for each phase too: positions that are a stride apart meet
//! the same taps, so no term is wasted on the others.

use crate::backend::Array;
use crate::backend::convolution::{Convolution, ConvolutionOp};
use crate::backend::window::WindowAxis;
use crate::error::Result;
use crate::gpu::device::Gpu;
use crate::gpu::shader::{Shader, working_type};
use crate::gpu::window::{declare_axes, declare_operand, declare_split, declare_triple};

/// The columns, or the terms: a number of channels or images, each with three spatial axes.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    count: usize,
    lengths: [usize; 3],
}

impl Extent {
    pub fn len(&self) -> usize {
        self.lengths.iter().fold(self.count, |len, &axis| len.saturating_mul(axis))
    }
}

pub(super) struct Product<'a> {
    pub op: ConvolutionOp,
    of: &'a Convolution,
    pub operands: [&'a Array<Gpu>; 2],
    /// The shape of the result.
    pub dims: [usize; 5],
    phases: [usize; 3],
    pub rows: usize,
    pub columns: Extent,
    pub terms: Extent,
}

impl<'a> Product<'a> {
    pub fn new(op: ConvolutionOp, of: &'a Convolution, operands: [&'a Array<Gpu>; 2]) -> Self {
        let ([a, b], groups) = (operands.map(Array::dims), of.groups);
        let along = |length: &dyn Fn(&WindowAxis) -> usize| of.axes.each_ref().map(length);
        let extent = |count, length: &dyn Fn(&WindowAxis) -> usize| Extent { count, lengths: along(length) };
        let period = |axis: &WindowAxis| match op {
            ConvolutionOp::Transposed(_) if axis.dilation == 1 && axis.stride <= axis.input => axis.stride,
            _ => 1,
        };
        let (rows, columns, terms) = match op {
            ConvolutionOp::Forward(_) => {
                (b[0] / groups, extent(a[0], &|axis| axis.output), extent(b[1], &|axis| axis.size))
            }
            ConvolutionOp::Transposed(_) => (
                b[1],
                extent(a[0], &|axis| axis.input.div_ceil(period(axis))),
                extent(b[0] / groups, &|axis| axis.size.div_ceil(period(axis))),
            ),
            ConvolutionOp::ByWeight => {
                (b[1] / groups, extent(a[1] / groups, &|axis| axis.size), extent(a[0], &|axis| axis.output))
            }
        };
        let (leading, [depth, height, width]) = match op {
            ConvolutionOp::Forward(_) => ([a[0], rows * groups], columns.lengths),
            ConvolutionOp::Transposed(_) => ([a[0], rows * groups], along(&|axis| axis.input)),
            ConvolutionOp::ByWeight => ([rows * groups, columns.count], columns.lengths),
        };
        let dims = [leading[0], leading[1], depth, height, width];
        Self { op, of, operands, dims, phases: along(&period), rows, columns, terms }
    }

    pub fn matrices(&self) -> usize {
        self.of.groups * self.phases.iter().product::<usize>()
    }

    /// Declares these functions. The first three split a number into a place and, in `w`, a group, an image or a channel.
    ///
    /// - `matrix_at(index)`, `column_at(index)` and `term_at(index)`, with `term_lengths()`.
    /// - `left(matrix, row, term)` and `right(matrix, column, term)`, which read the factors.
    /// - `store(start, matrix, row, column, sum)`, which writes `finish(channel, sum)` to the result that begins at `start`.
    pub fn declare(&self, shader: &mut Shader<'_>) -> Result<()> {
        declare_axes(shader, &self.of.axes);
        declare_operand(shader, "first_operand", self.operands[0])?;
        declare_operand(shader, "second_operand", self.operands[1])?;
        declare_split(shader, "matrix_at", self.phases);
        declare_split(shader, "column_at", self.columns.lengths);
        declare_split(shader, "term_at", self.terms.lengths);
        declare_triple(shader, "term_lengths", self.terms.lengths);
        declare_triple(shader, "periods", self.phases);
        declare_triple(shader, "result_lengths", [self.dims[2], self.dims[3], self.dims[4]]);
        let [rows, per_column, per_term, second_len] =
            [self.rows, self.columns.count, self.terms.count, self.dims[1]].map(|value| shader.number(value));
        let (channel, summed) =
            (format!("matrix.w * {rows} + row"), format!("matrix.w * {per_term} + term.w"));
        let by_image = format!("column.w * {second_len} + channel");
        let tap = "(matrix.xyz + pads()) % periods() + term.xyz * periods()";
        let [left, right, plane] = match self.op {
            ConvolutionOp::Forward(_) => [
                format!("return second_operand({channel}, term.w, term.xyz);"),
                format!("return first_operand(column.w, {summed}, position(column.xyz, term.xyz));"),
                by_image,
            ],
            // A tap past the weight's end must not meet a window, whose value may be infinite.
            ConvolutionOp::Transposed(_) => [
                format!("return second_operand({summed}, row, {tap});"),
                format!(
                    "let tap = {tap};
                    let padded = column.xyz * periods() + matrix.xyz + pads();
                    let window = (padded - tap * dilations()) / strides();
                    let meets = (tap < lengths_of_second_operand()) & (padded >= tap * dilations());
                    let is_met = all(meets & (window * strides() + tap * dilations() == padded));
                    return first_operand(column.w, {summed}, select(lengths_of_first_operand(), window, is_met));"
                ),
                by_image,
            ],
            ConvolutionOp::ByWeight => [
                format!("return second_operand(term.w, {channel}, term.xyz);"),
                format!("return first_operand(term.w, matrix.w * {per_column} + column.w, position(term.xyz, column.xyz));"),
                format!("channel * {second_len} + column.w"),
            ],
        };
        let lane = working_type(self.operands[0].dtype);
        shader.declare(format_args!(
            "fn left(matrix: vec4<u32>, row: u32, term: vec4<u32>) -> {lane} {{ {left} }}
            fn right(matrix: vec4<u32>, column: vec4<u32>, term: vec4<u32>) -> {lane} {{ {right} }}
            fn store(start: u32, matrix: vec4<u32>, row: u32, column: vec4<u32>, sum: {lane}) {{
                let place = column.xyz * periods() + matrix.xyz;
                let lengths = result_lengths();
                if row >= {rows} || column.w >= {per_column} || any(place >= lengths) {{ return; }}
                let channel = {channel};
                let at = ((({plane}) * lengths.x + place.x) * lengths.y + place.y) * lengths.z + place.z;
                write(start + at, finish(channel, sum));
            }}"
        ));
        Ok(())
    }
}
