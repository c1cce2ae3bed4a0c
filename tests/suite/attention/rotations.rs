//! `rope`, and the table that a `Rope` keeps.

use tenshape::prelude::*;
use tenshape::{ErrorKind, Rope};

use super::edges::everywhere;
use crate::common::{assert_close, assert_same, pattern};

#[test]
fn positions_are_not_rounded_to_half_precision() {
    let (rope, x) = (Rope::from_frequencies(&tensor![1.0]), tensor![[1.0, 0.0]].cast::<bf16>());
    for y in [x.rope(&rope, 1001), x.rope(&rope, &tensor![1001])] {
        assert_close(&y.cast::<f32>(), &tensor![[-0.392, 0.920]], 2e-3, "position 1001");
    }
}

#[test]
fn a_vector_is_one_row() {
    fn check<B: Backend>(on: &B) {
        let (rope, x) = (Rope::new(4, 10), tensor![1.0, 2.0, 3.0, 4.0, 5.0].to(on));
        for position in [7, -3] {
            let row = x.unsqueeze(Axis::<0>).rope(&rope, position).slice(s![0]);
            assert_same(&x.rope(&rope, position).to_cpu(), &row.to_cpu(), position);
        }
    }
    everywhere!(check);
}

#[test]
fn far_positions_are_accurate_in_single_precision() {
    fn check<B: Backend>(on: &B) {
        let (rope, position) = (Rope::from_frequencies(&tensor![0.7f64]), 20_000_001);
        let (sine, cosine) = (0.7 * f64::from(position)).sin_cos();
        let y = tensor![[1.0, 0.0]].to(on).rope(&rope, position).to_cpu();
        assert_close(&y, &tensor![[cosine as f32, sine as f32]], 1e-7, position);
    }
    everywhere!(check);
}

#[test]
fn the_kept_table_never_serves_other_positions_dtypes_or_backends() {
    let (shared, fresh) = (Rope::new(4, 100), || Rope::new(4, 100));
    for (len, start) in [(3, 5), (3, 5), (2, 5), (3, 6), (3, -6)] {
        let x = pattern(&[3, len, 4], 0);
        assert_same(&x.rope(&shared, start), &x.rope(&fresh(), start), start);
        assert_same(&x.cast::<f32>().rope(&shared, start), &x.cast::<f32>().rope(&fresh(), start), start);
        let (_, by_x) = value_and_grad(&x, |x| x.rope(&shared, start).square().sum());
        assert_close(&by_x, &(&x * 2.0), 1e-12, "a rotation keeps lengths");
        assert_same(&x.rope(&shared, start), &x.rope(&fresh(), start), start);
    }
    let (x, mut positions) = (pattern(&[3, 3, 4], 0), tensor![1.0f64, 2.0, 3.0].into_dyn());
    assert_same(&x.rope(&shared, &positions), &x.rope(&fresh(), 1), "listed");
    positions += 1.0;
    assert_same(&x.rope(&shared, &positions), &x.rope(&fresh(), 2), "changed");
    let column = positions.unsqueeze(1);
    assert_same(&x.rope(&shared, &column), &x.rope(&fresh(), &column), "another axis");
    assert_same(
        &x.rope(&shared.interleaved(), &column),
        &x.rope(&fresh().interleaved(), &column),
        "another pairing",
    );
}

#[test]
fn mistakes_at_run_time_name_the_values() {
    let (rope, x) = (Rope::new(4, 10), pattern(&[2, 3, 4], 0));
    for (error, kind, expected) in [
        (Rope::try_new(5, 10).unwrap_err(), ErrorKind::Value, "dim must be even and not zero, but is 5"),
        (Rope::try_new(4, 0).unwrap_err(), ErrorKind::Value, "positive and finite, but is 0"),
        (Rope::try_new(usize::MAX - 1, 10).unwrap_err(), ErrorKind::Memory, "memory"),
        (Rope::try_from_frequencies(&x).unwrap_err(), ErrorKind::Shape, "[2, 3, 4]"),
        (
            pattern(&[2, 3], 0).try_rope(&rope, 0).unwrap_err(),
            ErrorKind::Shape,
            "[2, 3] lacks the 4 elements",
        ),
        (pattern(&[], 0).try_rope(&rope, 0).unwrap_err(), ErrorKind::Shape, "[] lacks the 4 elements"),
        (x.try_rope(&rope, &tensor![1, 2]).unwrap_err(), ErrorKind::Shape, "positions of shape [2] do not"),
    ] {
        assert!(error.kind() == kind && error.to_string().contains(expected), "{error}");
    }
    assert_eq!(pattern(&[2, 0, 4], 0).rope(&rope, usize::MAX).dims(), [2, 0, 4]);
}
