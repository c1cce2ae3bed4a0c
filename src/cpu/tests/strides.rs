//! The kernels of strided copies, on each layout that has one of its own.

use super::*;

const WIDTHS: [DType; 5] = [DType::U8, DType::I16, DType::F32, DType::I64, DType::C128];

/// Copies a view that reaches both ends of its buffer, so that a kernel has no room to read past them.
fn check(dtype: DType, dims: &[usize], strides: &[isize]) {
    let reaches = || dims.iter().zip(strides).map(|(&len, stride)| stride * (len as isize - 1));
    let len = reaches().map(isize::unsigned_abs).sum::<usize>() + 1;
    let layout = Layout::new(dims, strides, reaches().map(|reach| reach.min(0).unsigned_abs()).sum());
    with_dtype!(dtype, T in [U8 I16 F32 I64 C128] => {
        let elements: Vec<T> = (0..len as i64).map(|k| T::from_scalar(Scalar::Signed(k * 0x0101_0101_0101 + k / 256))).collect();
        let expected: Vec<T> = layout.offsets().map(|at| elements[at]).collect();
        let x = Array { layout, ..Host::from_vec(&[len], elements).unwrap() };
        assert_holds(&Cpu::copy(&x).unwrap(), dims, &expected, &x.layout);
    });
}

#[test]
fn short_rows_in_any_arrangement() {
    for_each_case(1, |rng| {
        for (dtype, columns) in
            WIDTHS.into_iter().flat_map(|dtype| (2..=18).chain([31, 33]).map(move |n| (dtype, n)))
        {
            let (rows, n) = (rng.usize(130..162), columns as isize);
            for strides in
                [[n, -1], [-n, 1], [n + 2, 1], [2 * n + 1, 2], [1, rows as isize], [1, 0], [0, 1], [1, 1]]
            {
                check(dtype, &[rows, columns], &strides);
            }
        }
    });
}

#[test]
fn long_lines_with_every_tail() {
    for_each_case(1, |_| {
        for (dtype, len) in WIDTHS.into_iter().flat_map(|dtype| (128..=161).map(move |len| (dtype, len))) {
            for step in [-1, 2, -2, 3, 4, 0] {
                check(dtype, &[len], &[step]);
                check(dtype, &[2, len], &[1000, step]);
            }
        }
    });
}

#[test]
fn images_are_mirrored_and_their_channels_moved() {
    for_each_case(1, |rng| {
        for (dtype, channels) in WIDTHS.into_iter().flat_map(|dtype| (2..=5).map(move |n| (dtype, n))) {
            let (width, c) = (rng.usize(45..61), channels as isize);
            let w = width as isize;
            check(dtype, &[3, width, channels], &[w * c, -c, 1]);
            check(dtype, &[3, width, channels], &[2 * w * c, 2 * c, 1]);
            check(dtype, &[3, width, channels], &[w + 1, 1, 3 * w + 3]);
            check(dtype, &[channels, 3, width], &[1, w * c + 1, c]);
        }
    });
}

#[test]
fn transposes_with_every_tail() {
    for_each_case(1, |rng| {
        for (dtype, rows) in WIDTHS.into_iter().flat_map(|dtype| (16..=33).map(move |rows| (dtype, rows))) {
            check(dtype, &[rows, rng.usize(16..80)], &[1, rows as isize]);
            check(dtype, &[rows, rng.usize(16..34)], &[1, 256]);
        }
    });
}
