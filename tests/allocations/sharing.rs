//! A small part of a large tensor neither keeps it alive nor has it copied again and again.

use tenshape::prelude::*;

use crate::counter::tally;

type Matrix = Tensor<f32, shape![Dyn, Dyn]>;

const ROW_BYTES: usize = 4 * 64;

fn matrix(rows: usize) -> Matrix {
    Tensor::from_fn([rows, 64], |[i, j]| (i + j) as f32)
}

#[test]
fn a_small_result_holds_about_its_own_size() {
    let results: [fn(Matrix) -> Matrix; 10] = [
        |row| row + 1.0,
        |row| 1.0 - row,
        |row| -row,
        |row| row.contiguous(),
        |row| row.copy(),
        |row| einsum!("ij->ij", &row),
        |row| row.roll(1, 0),
        |row| row.tile(&[1, 1]),
        |row| row.pad(&[(0, 0), (0, 0)], Pad::Edge),
        |mut row| {
            row *= 2.0;
            row
        },
    ];
    for (case, result) in results.into_iter().enumerate() {
        let (_result, cost) = tally(|| {
            let row = matrix(500).slice(s![7..8]).into_shape();
            result(row)
        });
        assert!(cost.live_bytes() < 4 * ROW_BYTES as isize, "case {case} holds {} bytes", cost.live_bytes());
    }
}

#[test]
fn a_slice_and_most_of_a_tensor_still_share() {
    let x = matrix(500);
    let (_, cost) = tally(|| (x.slice(s![3]), x.slice(s![1..]).contiguous()));
    assert_eq!(cost.allocations, 0);
}

/// Each step reads the row before, and writes its own.
#[allow(clippy::needless_borrows_for_generic_args, reason = "a borrowed slice outlives the write")]
const STEPS: [fn(&mut Matrix, usize); 5] = [
    |x, i| x.assign(s![i], x.slice(s![i - 1])),
    |x, i| x.assign(s![i], &x.slice(s![i - 1])),
    |x, i| x.assign(s![i], x.slice(s![i - 1]).abs()),
    |x, i| x.assign(s![i..i + 1], &x.slice_axis(0, i - 1..i, 1) * 1.0),
    |x, i| {
        let before = x.slice(s![i - 1]);
        (0..64).for_each(|j| x[[i, j]] = before[j]);
    },
];

#[test]
fn writing_each_row_from_the_last_copies_no_more_than_the_rows() {
    for (case, step) in STEPS.into_iter().enumerate() {
        let mut x = matrix(1000);
        let (_, cost) = tally(|| (1..1000).for_each(|i| step(&mut x, i)));
        assert!(
            cost.allocated_bytes < 5 * 1000 * ROW_BYTES,
            "case {case} allocates {} bytes",
            cost.allocated_bytes
        );
        assert_eq!(x, matrix(1).broadcast_to([1000, 64]));
    }
}

#[test]
fn slices_copy_no_more_than_a_write_did() {
    let (original, mut x) = (matrix(1000), matrix(0));
    x.clone_from(&original);
    x.assign(s![0], 1.0);
    let (_, cost) = tally(|| (0..500).for_each(|i| drop(x.slice(s![i..i + 100]))));
    assert!(cost.allocated_bytes < 1100 * ROW_BYTES, "{} bytes", cost.allocated_bytes);
}
