//! What a mistake that only shows at run time says, and where.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};

use tenshape::prelude::*;

use crate::common::layouts::{Dynamic, on_each_backend};

on_each_backend!(each_names_the_op_and_the_shapes_at_the_callers_line);

/// Runs a mistake, checks that its panic points at the caller's line, and returns the message.
#[track_caller]
fn panic_of(mistake: &mut dyn FnMut()) -> String {
    thread_local!(static PLACE: RefCell<(String, u32)> = RefCell::default());
    static HOOK: std::sync::Once = std::sync::Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            PLACE.set(info.location().map(|at| (at.file().to_owned(), at.line())).unwrap_or_default());
            report(info);
        }));
    });
    let payload = panic::catch_unwind(AssertUnwindSafe(mistake)).expect_err("this should fail");
    let (message, here) = (payload.downcast_ref::<String>().cloned(), panic::Location::caller());
    assert_eq!(PLACE.take(), (here.file().to_owned(), here.line()), "{message:?}");
    message.unwrap()
}

/// Asserts that an expression panics on this line, with a message that begins as given.
macro_rules! fails {
    ($mistake:expr, $start:literal) => {
        let message = panic_of(&mut || _ = $mistake);
        assert!(message.starts_with($start), "{message}");
    };
}

fn ones<B: Backend>(on: &B, dims: &[usize]) -> Dynamic<i32, B> {
    Tensor::scalar(1).to(on).broadcast_to(dims)
}

#[rustfmt::skip]
fn each_names_the_op_and_the_shapes_at_the_callers_line<B: Backend>(on: &B) {
    let (x, y, v) = (ones(on, &[2, 3]), ones(on, &[3, 2]), ones(on, &[4]));
    let (mut target, mask) = (x.clone(), y.less(0));
    fails!(&x + &y, "add: cannot broadcast shape [2, 3] with [3, 2]");
    fails!(target -= &y, "sub_assign: cannot broadcast shape [3, 2] to [2, 3]");
    fails!(1 / (&x - 1).to_cpu(), "div: integer division by zero");
    fails!(&x / 0, "div: integer division by zero");
    fails!(x.pow(-1), "pow: an integer cannot be raised to the negative power -1");
    fails!(x.greater(&v), "greater: cannot broadcast shape [2, 3] with [4]");
    fails!(mask.select(&x, 0), "select: cannot broadcast shape [3, 2] with [2, 3]");
    fails!(x.matmul(&x), "matmul: cannot multiply shapes [2, 3] and [2, 3]");
    fails!(x.dot(&v), "dot: expected vectors of one length, but the shapes are [2, 3] and [4]");
    fails!(einsum!("ij,jk", &x, &v), "einsum: \"ij,jk\" on shapes [2, 3] and [4]");
    fails!(rearrange!("(a b) -> b a", &v, a = 3), "rearrange: \"(a b) -> b a\" on shape [4]");
    fails!(x.reshape(to![4, 2]), "reshape: cannot reshape [2, 3] into [4, 2]");
    fails!(x.reshape(to![4, _]), "reshape: cannot reshape [2, 3] into [4, _]");
    fails!(x.sum_axis(-3), "sum_axis: shape [2, 3] has no axis -3");
    fails!(x.mean_axis((1, -1)), "mean_axis: axes [1, 1] repeat axis 1 of shape [2, 3]");
    fails!(x.permute([0, 0]), "permute: axes [0, 0] repeat axis 0 of shape [2, 3]");
    fails!(x.concat(0, &y), "concat: shapes [2, 3] and [3, 2] differ");
    fails!(x.stack(0, &y), "stack: tensor 1 has shape [3, 2], but the first has [2, 3]");
    fails!(x.slice(s![.., 1..4]), "slice: range 1..4 is out of range for axis 1 of shape [2, 3]");
    fails!(target.assign(s![0], &v), "assign: cannot broadcast shape [4] to [3]");
    fails!(x.take(1, &tensor![3]), "take: index 3 is out of range for an axis of length 3");
    fails!(x.take(1, &tensor![u64::MAX]), "take: index");
    fails!(x.take_along(1, &y), "take_along: indices of shape [3, 2] do not match [2, 3]");
    fails!(x.filter(&mask), "filter: the mask has shape [3, 2], not [2, 3]");
    fails!(x.squeeze(0), "squeeze: axis 0 of shape [2, 3] does not have length 1");
    fails!(v.transpose(), "transpose: expected at least two axes, but the shape is [4]");
    fails!(x.to_cpu().item(), "item: expected one element, but shape [2, 3] has 6");
    fails!(assert_close!(x, y), "assert_close: shapes [2, 3] and [3, 2] differ");
    fails!(ones(on, &[1; 32]).unsqueeze(0), "unsqueeze: rank 33 is above the limit of 32");
}

#[test]
#[rustfmt::skip]
fn huge_arguments_are_refused_at_once() {
    let on = &Cpu;
    const MAX: usize = usize::MAX;
    // No address space holds `SIDE * SIDE` elements of four bytes, though their count does not overflow.
    const SIDE: usize = 1 << (usize::BITS / 2 - 1);
    const HUGE: usize = SIDE * SIDE;
    let x = Tensor::arange(0, 6, 1).reshape_dyn([2, 3]).to(on);
    let (square, long, hollow) = (ones(on, &[SIDE, SIDE]), ones(on, &[HUGE]), ones(on, &[HUGE, 0]));
    fails!(x.pad(&[(MAX, MAX), (0, 0)], Pad::Constant(0)), "pad: ");
    fails!(x.pad(&[(SIDE / 2, 0), (0, MAX)], Pad::Reflect), "pad: ");
    fails!(x.pad(&[(SIDE / 2, 0), (0, SIDE)], Pad::Edge), "pad: not enough memory");
    fails!(x.pad_axis(1, (HUGE / 2, 0), Pad::Reflect), "pad_axis: not enough memory");
    fails!(x.tile(&[MAX, SIDE / 4]), "tile: ");
    fails!(x.tile(&[SIDE / 2, SIDE / 2]), "tile: not enough memory");
    fails!(x.tile(&[1; 33]), "tile: rank 33");
    fails!(x.repeat(0, MAX), "repeat: ");
    fails!(x.split(1, [MAX, 4]), "split: ");
    fails!(x.top_k(1, MAX), "top_k: ");
    fails!(x.one_hot(MAX), "one_hot: ");
    fails!(x.one_hot(HUGE), "one_hot: not enough memory");
    fails!(x.windows(1, MAX, 1), "windows: ");
    fails!(x.reshape_dyn([MAX / 2 + 4, 2]), "reshape_dyn: ");
    fails!(x.broadcast_to([MAX / 4, 2, 3]), "broadcast_to: ");
    fails!(x.slice(s![MAX]), "slice: ");
    fails!(x.sum_axis(MAX), "sum_axis: ");
    fails!(hollow.windows(0, HUGE / 2, 1), "windows: ");
    fails!(hollow.unstack(0), "unstack: not enough memory");
    fails!(hollow.sum_axis(1), "sum_axis: not enough memory");
    fails!(ones(on, &[0, 0]).take(0, &Tensor::scalar(0i64).broadcast_to([HUGE])), "take: ");
    fails!(long.unstack(0), "unstack: not enough memory");
    fails!(&long / long.flip(0), "div: not enough memory");
    fails!(long.concat(0, &long), "concat: ");
    fails!(long.cumsum(0), "cumsum: not enough memory");
    fails!(long.softmax(0), "softmax: not enough memory");
    fails!(long.sort(0), "sort: not enough memory");
    fails!(long.top_k(0, 1), "top_k: not enough memory");
    fails!(long.unique(), "unique: not enough memory");
    fails!(long.nonzero(), "nonzero: not enough memory");
    fails!(long.roll(0, 1), "roll: not enough memory");
    fails!(long.var(0), "var: not enough memory");
    fails!(long.to_cpu().to_vec(), "to_vec: not enough memory");
    fails!(long.clone().assign(s![0], 2), "assign: not enough memory");
    fails!(square.matmul(&square), "matmul: not enough memory");

    // These have a small, right answer.
    let first_column = tensor![[0], [3]];
    assert_eq!(x.slice_axis(1, .., MAX).to_cpu(), first_column);
    assert_eq!(x.windows(1, 1, MAX).squeeze(2).to_cpu(), first_column);
    assert_eq!(x.roll(1, i64::MIN), x.roll(1, 1));
    assert_eq!((x.tril(MAX), x.triu(i64::MIN)), (x.clone(), x.clone()));
    assert!(x.diagonal_at(MAX).is_empty() && x.diagonal_at(i64::MIN).is_empty());
    assert_eq!(x.var(MAX).to_cpu().item(), f32::INFINITY);
    assert_eq!(long.take(0, &tensor![-1]).to_cpu(), tensor![1]);
    assert_eq!((square.max().to_cpu().item(), long.argmin().to_cpu().item()), (1, 0));
    assert_eq!(Tensor::scalar(0.5f32).to(on).broadcast_to([HUGE]).mean().to_cpu().item(), 0.5);
    assert!(hollow.cumsum(0).sort(0).softmax(1).roll(0, 1).tile(&[1, 2]).is_empty());
}

#[test]
fn an_integer_past_the_range_of_f16_does_not_become_infinite() {
    let error = tensor![f16: 60000].try_div(70000usize).unwrap_err();
    assert_eq!(error.to_string(), "div: 70000 does not fit the tensor's dtype, f16");
}
