//! `assign`, `concat`, `pad`, `gather` and `scatter_add`.

use super::*;
use crate::dtype::{Arithmetic, BinaryOp};
use crate::error::ErrorKind;

fn any_span(rng: &mut Rng, len: usize) -> Span {
    if len == 0 || rng.bool() {
        return Span::new(0, len);
    }
    let (start, step) = (rng.usize(..len), rng.choice([1, 1, 2, -1, -3isize]).unwrap());
    let room = if step > 0 { len - 1 - start } else { start };
    Span { start, len: rng.usize(..=room / step.unsigned_abs() + 1), step }
}

#[test]
fn assign_writes_the_region_and_nothing_else() {
    for_each_case(80, |rng| {
        let (dtype, dims) = (any_dtype(rng, |_| true), any_dims(rng, 0, 9000));
        let spans: Vec<Span> = dims.iter().map(|&len| any_span(rng, len)).collect();
        let region = Layout::row_major(&dims, 0).view(View::Slice(&spans));
        let (mut target, value) = (strided(rng, dtype, &dims, wild), strided(rng, dtype, &region.dims, wild));
        let source = rng.bool().then(|| target.clone());
        with_dtype!(dtype, T => {
            let (before, mut expected) = (values::<T>(&target), values::<T>(&target));
            region.offsets().zip(values(&value)).for_each(|(at, x)| expected[at] = x);
            Cpu::assign(&mut target, &spans, &value).unwrap();
            assert_holds(&target, &dims, &expected, (&spans, &value.layout));
            source.inspect(|source| assert_holds(&Cpu::copy(source).unwrap(), &dims, &before, "the source"));
        });
    });
}

#[test]
fn concat_joins_each_lane() {
    for_each_case(80, |rng| {
        let (dtype, mut dims) = (any_dtype(rng, |_| true), any_dims(rng, 1, 6000));
        let (axis, count) = (rng.usize(..dims.len()), rng.usize(1..5));
        let longest = dims[axis];
        let mut part = || {
            dims[axis] = rng.usize(..=longest);
            strided(rng, dtype, &dims, wild)
        };
        let parts: Vec<Host> = (0..count).map(|_| part()).collect();
        dims[axis] = parts.iter().map(|part| part.dims()[axis]).sum();
        with_dtype!(dtype, T => {
            let (elements, rows) = (parts.iter().map(values::<T>).collect::<Vec<_>>(), dims[..axis].iter().product());
            let row = |row| elements.iter().flat_map(move |part| &part[row * part.len() / rows..][..part.len() / rows]);
            let expected: Vec<T> = (0..rows).flat_map(row).cloned().collect();
            assert_holds(&Cpu::concat(&parts, axis).unwrap(), &dims, &expected, (axis, &dims));
        });
    });
}

#[test]
fn pad_surrounds_the_elements() {
    for_each_case(80, |rng| {
        let (dtype, inner) = (any_dtype(rng, |_| true), any_dims(rng, 0, 9000));
        let margin = |rng: &mut Rng| if inner.len() > 4 { 0 } else { rng.choice([0, 0, 1, 2]).unwrap() };
        let spans: Vec<Span> = inner.iter().map(|&len| Span::new(margin(rng), len)).collect();
        let dims: Vec<usize> = spans.iter().map(|span| span.start + span.len + margin(rng)).collect();
        let (x, background) = (strided(rng, dtype, &inner, wild), dense(rng, dtype, &[], small));
        with_dtype!(dtype, T => if x.len() != 0 {
            let mut expected = vec![values::<T>(&background).remove(0); dims.iter().product()];
            let region = Layout::row_major(&dims, 0).view(View::Slice(&spans));
            region.offsets().zip(values(&x)).for_each(|(at, x)| expected[at] = x);
            assert_holds(&Cpu::pad(&x, &dims, &spans, background).unwrap(), &dims, &expected, (&spans, &x.layout));
        });
    });
}

/// Indices for an array of `dims`, and the row-major position that each one means.
fn any_indices(rng: &mut Rng, dims: &[usize], axis: usize) -> (Host, Vec<usize>) {
    let (len, mut index_dims) = (dims[axis] as i64, dims.to_vec());
    index_dims[axis] = if len == 0 { 0 } else { rng.usize(..dims[axis] + 3) };
    let index = |rng: &mut Rng| Scalar::Signed(rng.i64(-len..len));
    let indices = if rng.bool() {
        strided(rng, DType::I64, &index_dims, index)
    } else {
        let column: Vec<usize> = (0..dims.len()).map(|k| if k == axis { index_dims[k] } else { 1 }).collect();
        dense(rng, DType::I64, &column, index).broadcast(&index_dims).unwrap()
    };
    let mut base = Layout::row_major(dims, 0);
    let stride = std::mem::take(&mut base.strides[axis]) as usize;
    base.dims[axis] = index_dims[axis];
    let positions =
        base.offsets().zip(values::<i64>(&indices)).map(|(at, k)| at + k.rem_euclid(len) as usize * stride);
    (indices, positions.collect())
}

#[test]
fn gather_reads_the_indexed_elements() {
    for_each_case(60, |rng| {
        let (dtype, dims) = (any_dtype(rng, |_| true), any_dims(rng, 1, 3000));
        let (x, axis) = (strided(rng, dtype, &dims, wild), rng.usize(..dims.len()));
        let (indices, positions) = any_indices(rng, &dims, axis);
        with_dtype!(dtype, T => {
            let elements = values::<T>(&x);
            let expected: Vec<T> = positions.iter().filter_map(|&at| elements.get(at)).cloned().collect();
            assert_holds(&Cpu::gather(&x, axis, &indices).unwrap(), indices.dims(), &expected, (axis, &x.layout));
        });
    });
}

#[test]
fn long_rows_are_each_looked_up_in_their_own_line() {
    for_each_case(4, |rng| {
        let (dtype, count) = (any_dtype(rng, |_| true), rng.usize(120..2000));
        let x = dense(rng, dtype, &[3, 50], wild);
        let indices = strided(rng, DType::I16, &[3, count], |rng| Scalar::Signed(rng.i64(-50..50)));
        with_dtype!(dtype, T => {
            let (elements, places) = (values::<T>(&x), values::<i16>(&indices));
            let element = |k: usize| T::clone(&elements[k / count * 50 + places[k].rem_euclid(50) as usize]);
            let expected: Vec<T> = (0..3 * count).map(element).collect();
            assert_holds(&Cpu::gather(&x, 1, &indices).unwrap(), &[3, count], &expected, &indices.layout);
        });
    });
}

#[test]
fn scatter_add_accumulates_repeated_indices() {
    for_each_case(60, |rng| {
        let (dtype, dims) = (any_dtype(rng, is_numeric), any_dims(rng, 1, 3000));
        let (target, axis) = (strided(rng, dtype, &dims, small), rng.usize(..dims.len()));
        let (indices, positions) = any_indices(rng, &dims, axis);
        let terms = strided(rng, dtype, indices.dims(), small);
        let widen = |x: &Host| x.clone().cast(dtype.working()).unwrap();
        let expected = with_dtype!(dtype.working(), T in numeric => {
            let mut totals = values::<T>(&widen(&target));
            for (at, term) in positions.into_iter().zip(values(&widen(&terms))) {
                totals[at] = T::binary(BinaryOp::Add, &totals[at], &term);
            }
            Host::from_vec(&dims, totals).unwrap().cast(dtype).unwrap()
        });
        let actual = Cpu::scatter_add(target, axis, &indices, &terms).unwrap();
        with_dtype!(dtype, T in numeric => assert_holds(&actual, &dims, &values::<T>(&expected), axis));
    });
}

#[test]
fn an_index_past_either_end_is_an_error() {
    let x = Host::from_iter(&[3], ["a", "b", "c"].map(String::from)).unwrap();
    for index in [3, -4, i64::MIN, i64::MAX] {
        let indices = Host::from_vec(&[2], vec![0, index]).unwrap();
        let error = Cpu::gather(&x, 0, &indices).err().unwrap();
        assert_eq!(error.to_string(), format!("index {index} is out of range for an axis of length 3"));
        let (target, terms) = (Host::from_iter(&[3], 0..).unwrap(), Host::from_iter(&[2], 0..).unwrap());
        assert_eq!(Cpu::scatter_add(target, 0, &indices, &terms).err().unwrap().kind(), ErrorKind::Index);
    }
}
