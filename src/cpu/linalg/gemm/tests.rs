//! What `matmul` does not ask of the product: any `alpha` and `beta`, any block, and any source of panels.

use fastrand::Rng;

use super::*;
use crate::cpu::machine::isa::for_each_level;
use crate::dtype::DType;
use crate::storage::Slice;

/// A matrix that is computed, and lies nowhere.
struct Formula([usize; 2], bool);

fn element(row: usize, column: usize) -> f64 {
    ((row * 7 + column * 3 + row * column) % 9) as f64 - 4.0
}

impl Panels<f64> for Formula {
    fn dims(&self) -> [usize; 2] {
        self.0
    }

    fn has_contiguous_rows(&self) -> bool {
        self.1
    }

    fn pack(&self, rows: Range<usize>, columns: Range<usize>, width: usize, panels: &mut [f64]) {
        panels.fill(f64::NAN);
        for (j, column) in columns.enumerate() {
            for (i, row) in rows.clone().enumerate() {
                panels[(j / width * rows.len() + i) * width + j % width] = element(row, column);
            }
        }
    }
}

#[test]
fn any_block_is_scaled_added_and_finished_once() {
    let sizes =
        [[1, 1, 1], [7, 5, 9], [60, 20, 37], [5, 600, 13], [3, 40, 1100], [9, 1100, 2], [2, 17000, 1]];
    let rng = &mut Rng::with_seed(0);
    for_each_level(|_| {
        for [m, k, n] in sizes.into_iter().cycle().take(6 * sizes.len()) {
            let stored = [[m, k], [k, n]].map(|[rows, columns]| {
                (0..rows * columns).map(|at| element(at / columns, at % columns)).collect::<Vec<_>>()
            });
            let [lhs, rhs] = [(0, [m, k]), (1, [k, n])].map(|(side, dims)| -> Box<dyn Panels<f64>> {
                match rng.bool() {
                    true => Box::new(Matrix::row_major(Slice::new(&stored[side]), dims[0], dims[1])),
                    false => Box::new(Formula(dims, rng.u8(..4) != 0)),
                }
            });
            let [alpha, beta] = [[1.0, -1.0, 0.5], [0.0, 1.0, -2.0]].map(|all| rng.choice(all).unwrap());
            let corner = [m, n].map(|len| rng.usize(..len.div_ceil(3)));
            let dims = [m - corner[0], n - corner[1]].map(|len| len - rng.usize(..len.div_ceil(3)));
            let (stride, old) = (dims[1] + rng.usize(..3), if beta == 0.0 { f64::NAN } else { 3.0 });
            let mut elements = vec![old; dims[0] * stride];

            let gemm = Gemm { alpha, beta, ..Gemm::new(Plan::new(&*lhs, &*rhs), &*lhs, &*rhs) };
            let epilogue = &mut |[top, left]: [usize; 2], part: &mut BlockMut<'_, f64>| {
                for row in 0..part.dims()[0] {
                    let marks = ((top + row) * stride + left..).map(|at| at as f64);
                    part.row(row).iter_mut().zip(marks).for_each(|(sum, mark)| *sum = 2.0 * *sum + mark);
                }
            };
            let c = &mut BlockMut::new(&mut elements, dims, stride);
            Workspace::with(DType::F64, |workspace| gemm.run(corner, c, workspace, Some(epilogue))).unwrap();

            for (at, actual) in elements.into_iter().enumerate() {
                let (row, column) = (corner[0] + at / stride, corner[1] + at % stride);
                let sum: f64 = (0..k).map(|p| element(row, p) * element(p, column)).sum();
                let inside = 2.0 * (alpha * sum + beta * 3.0) + at as f64;
                let expected = if at % stride < dims[1] { inside } else { old };
                assert_eq!(actual.to_string(), (expected + 0.0).to_string(), "{at} of {:?}", [m, k, n]);
            }
        }
    });
}
