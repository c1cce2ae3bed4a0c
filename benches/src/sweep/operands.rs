//! The operands of the sweep's cases: each dtype, in each layout and shape.

use std::fmt;

use tenshape::prelude::*;

pub type Matrix<T> = Tensor<T, (Dyn, Dyn)>;
pub type Vector<T> = Tensor<T, (Dyn,)>;

/// A long last axis, ten classes, and points. All have about as many elements, which fit the second-level cache.
pub const SHAPES: [[usize; 2]; 3] = [[64, 1000], [6400, 10], [21333, 3]];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Contiguous,
    Transposed,
    /// Without the first and last columns of a wider matrix.
    Sliced,
    /// Every second column of a wider matrix.
    Stepped,
    /// With the last axis reversed.
    Flipped,
    /// One row, repeated.
    Broadcast,
}

impl Layout {
    pub const ALL: [Self; 6] =
        [Self::Contiguous, Self::Transposed, Self::Sliced, Self::Stepped, Self::Flipped, Self::Broadcast];

    fn view<T: Element>(self, [rows, columns]: [usize; 2], values: &Vector<T>) -> Matrix<T> {
        let matrix = |rows: usize, columns: usize| -> Matrix<T> {
            values.slice_axis(0, ..rows * columns, 1).copy().reshape(to![rows, columns])
        };
        match self {
            Self::Contiguous => matrix(rows, columns),
            Self::Transposed => matrix(columns, rows).transpose(),
            Self::Sliced => matrix(rows, columns + 2).slice(s![.., 1..-1]),
            Self::Stepped => matrix(rows, 2 * columns).slice(s![.., ..;2]),
            Self::Flipped => matrix(rows, columns).flip(1),
            Self::Broadcast => matrix(1, columns).broadcast_to([rows, columns]),
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The matrices have one shape, and all but `order` one layout.
pub struct Operands<T: Element> {
    pub x: Matrix<T>,
    /// Never zero. Floats are near 1, so that their products stay in range.
    pub y: Matrix<T>,
    pub mask: Matrix<bool>,
    /// An operand of another dtype.
    pub floats: Matrix<f32>,
    /// A column for each element.
    pub order: Matrix<i64>,
    /// As many random rows as there are rows, and as many random columns as there are columns.
    pub rows: Vector<i64>,
    pub columns: Vector<i64>,
    pub row: Vector<T>,
    pub column: Vector<T>,
    /// As many rows as `x` has columns, and three columns.
    pub weights: Matrix<T>,
    pub number: T,
}

impl<T: Element> Operands<T> {
    pub fn new(layout: Layout, dims @ [rows, columns]: [usize; 2]) -> Self {
        let (random, len) = (&mut Generator::new(0), 2 * rows * columns);
        let mut uniform = |low: f64, high: f64| Tensor::<f64, _>::uniform([len], low..high, random);
        let i = Complex::new(0.0, 1.0);
        let [x, y]: [AnyTensor; 2] = match T::DTYPE {
            DType::Bool => [(); 2].map(|()| uniform(0.0, 1.0).less(0.5).into()),
            DType::U8 | DType::I16 | DType::I32 | DType::I64 => {
                [30000.0, 100.0].map(|high| uniform(1.0, high).cast::<i64>().into())
            }
            DType::C64 | DType::C128 => [
                (uniform(0.1, 0.9) + uniform(0.1, 0.9).cast::<Complex<f64>>() * i).into(),
                (uniform(-0.02, 0.02) + uniform(-0.02, 0.02).cast::<Complex<f64>>() * i).exp().into(),
            ],
            _ => [uniform(0.1, 0.9).into(), uniform(-0.02, 0.02).exp().into()],
        };
        let [x, y] = [x, y].map(|values| values.cast::<T>().flatten());
        let first = |len: usize| y.slice_axis(0, ..len, 1).copy();
        let mut positions =
            |len: usize, among: usize| Tensor::<i64, _>::uniform([len], 0..among as i64, random);
        Self {
            order: Layout::Contiguous.view(dims, &positions(len, columns)),
            rows: positions(rows, rows),
            columns: positions(columns, columns),
            mask: layout.view(dims, &positions(len, 2).equal(0)),
            floats: layout.view(dims, &positions(len, 100).cast()),
            row: first(columns),
            column: first(rows),
            weights: Layout::Contiguous.view([columns, 3], &y),
            number: y[[0]].clone(),
            x: layout.view(dims, &x),
            y: layout.view(dims, &y),
        }
    }

    /// The bytes of the matrices that an expression names, and at least of one.
    pub fn bytes_in(&self, expression: &str) -> usize {
        let widths = [("x", size_of::<T>()), ("y", size_of::<T>()), ("mask", 1), ("floats", 4), ("order", 8)];
        let is_named = |name: &str| expression.split(|c: char| !c.is_alphanumeric()).any(|word| word == name);
        let width: usize =
            widths.into_iter().filter(|(name, _)| is_named(name)).map(|(_, width)| width).sum();
        self.x.len() * width.max(size_of::<T>())
    }
}
