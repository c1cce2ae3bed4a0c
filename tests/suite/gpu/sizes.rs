//! Lengths past what one workgroup, one loop or one row of workgroups may cover.

use tenshape::prelude::*;

use super::{assert_agree, gpu, random};

const PAST: usize = 65_536 + 4_465;

#[test]
fn long_rows_and_many_rows() {
    let (gpu, long) = (gpu(), random(&[3, PAST]));
    for x in [long.clone(), long.transpose().contiguous(), long.transpose(), random(&[2, 65_536])] {
        let row = x.slice(s![0]);
        assert_agree! { &gpu, [x, row],
            2e-4: x.sum_axis(0);
            2e-4: x.sum_axis(1);
            0.0: x.max_axis(1);
            0.0: x.argmax_axis(0);
            0.0: x.argmin_axis(1);
            0.0: x.greater(0).sum();
            1e-5: x.softmax(1) * 1000;
            1e-5: x.log_softmax(1);
            1e-5: x.layer_norm(&row, &row, 1e-2);
            1e-5: x.abs().matmul(&row.abs());
        }
    }
}

#[test]
fn more_workgroups_than_one_dimension_holds() {
    let (gpu, rows) = (gpu(), random(&[PAST, 1]));
    let (columns, pair) = (random(&[513]), random(&[9, 2]));
    assert_agree! { &gpu, [rows, columns, pair],
        0.0: rows.broadcast_to(vec![PAST, 513]).max_axis(1);
        1e-6: rows.unsqueeze(2).broadcast_to(vec![PAST, 9, 2]).matmul(&pair.transpose().broadcast_to(vec![PAST, 2, 9])).slice(s![.., 8]);
        0.0: columns.take(0, &(rows.abs() * 100).cast::<i32>()).broadcast_to(vec![PAST, 256]).take(1, &(columns.abs() * 80).cast::<i32>().slice(s![..256])).slice(s![.., 255]);
    }
}

#[test]
fn a_sum_of_many_terms_does_not_stall() {
    let tenths = Tensor::full([1 << 22], 0.1f32).contiguous().to(&gpu());
    assert_close!(tenths.sum().to_cpu(), Tensor::scalar(0.1f32 * (1 << 22) as f32), rtol = 1e-6, atol = 0.0);
}

#[test]
fn products_of_every_tiling() {
    let gpu = gpu();
    for [batch, m, k, n] in [
        [1, 65, 33, 67],
        [3, 9, 1, 130],
        [33, 129, 19, 131],
        [1, 9, PAST, 9],
        [2, 1, 300, 70],
        [2, 20, 2051, 10],
    ] {
        let (a, b) = (random(&[batch, m, k]).abs(), random(&[batch, n, k]).abs());
        assert_agree! { &gpu, [a, b],
            2e-5: a.matmul(&b.transpose());
            2e-5: a.transpose().contiguous().transpose().flip(1).matmul(&b.transpose().contiguous());
            0.0: a.cast::<i32>().matmul(&b.cast::<i32>().transpose());
        }
    }
}

#[test]
fn transposes_and_writes_of_ragged_tiles() {
    let x = random(&[3, 45, 70]);
    assert_agree! { &gpu(), [x],
        0.0: x.transpose().contiguous();
        0.0: x.permute([2, 0, 1]).flip(1).contiguous();
        0.0: x.less(0).transpose().concat(2, &x.greater(1).transpose());
        0.0: x.transpose().pad_axis(2, (3, 2), Pad::Reflect);
    }
}

#[test]
fn many_values_are_added_at_few_positions() {
    let values = random(&[PAST, 2]).round();
    let (rows, totals) = ((random(&[PAST]) * 30).cast::<i32>(), random(&[100, 2]).round());
    assert_agree! { &gpu(), [values, rows, totals],
        0.0: totals.index_add(0, &rows, &values);
        0.0: totals.take(0, &rows);
    }
}

#[test]
fn a_long_queue_keeps_its_order() {
    let gpu = gpu();
    let mut total = Tensor::<i32, _>::zeros([5]).contiguous().to(&gpu);
    for step in 0..500 {
        total = total + Tensor::arange(step, step + 5, 1) + 1;
    }
    assert_eq!(total.to_cpu(), tensor![0, 1, 2, 3, 4] * 500 + 500 * 501 / 2);
}
