//! `rearrange!`: its values against naive indexing, its types, and its run-time errors.

use tenshape::prelude::*;

use crate::common::layouts::{expect, on_each_backend, samplers, small};

axes!(Batch, Seq, Heads);

fn agrees_with_naive_indexing(on: &impl Backend) {
    for mut sampler in samplers(on) {
        let [a, b, c] = [(); 3].map(|()| sampler.rng.usize(0..=4));
        let h = sampler.rng.usize(1..=3);
        let (naive, x) = sampler.pair(&[a, b, h * c], small::<i32>);
        let read = |i, j, k| naive[&[i, j, k][..]];

        let split = rearrange!("a b (h c) -> a h b c", &x, h = h);
        expect(split.into_dyn(), &[a, h, b, c], &|i| read(i[0], i[2], i[1] * c + i[3]));
        let mixed = rearrange!("a b (c h) -> (h a) 1 (c b)", &x, h = h, c = c);
        expect(mixed.into_dyn(), &[h * a, 1, c * b], &|i| read(i[0] % a, i[2] % b, i[2] / b * h + i[0] / a));
        expect(rearrange!("... k -> k ...", &x), &[h * c, a, b], &|i| read(i[1], i[2], i[0]));
        let merged = rearrange!("a ... (c h) -> h (... a) c", &x, h = h);
        expect(merged.into_dyn(), &[h, b * a, c], &|i| read(i[1] % a, i[1] / a, i[2] * h + i[0]));
        let back = rearrange!("() (a b) k -> a b k", rearrange!("... k -> () (...) k", &x), a = a, b = b);
        expect(back.into_dyn(), &[a, b, h * c], &|i| read(i[0], i[1], i[2]));
    }
}

on_each_backend!(agrees_with_naive_indexing);

#[test]
fn lengths_are_static_where_the_table_has_them() {
    const HEADS: usize = 12;
    let x = Tensor::<u8, _>::zeros(shape![Batch = 2, Seq = 3, 384]);
    let split: Tensor<u8, shape![Batch, 12, Seq, 32]> = rearrange!("b s (h d) -> b h s d", &x, h = { HEADS });
    let _: Tensor<u8, shape![Dyn, 384, 1]> = rearrange!("b h s d -> (b s) (h d) ()", &split);
    let _: Tensor<u8, shape![Batch, Seq, Dyn, Dyn]> = rearrange!("... (h d) -> ... h d", &x, h = HEADS);
    let _: Tensor<u8, shape![Batch, Seq, 1, 32, 12]> =
        rearrange!("... (o h d) -> ... o d h", &x, h = 12, d = split.dim(Axis::<3>),);
    let _: Tensor<u8, shape![Batch, Seq, Heads, 32]> =
        rearrange!("b s (h d) -> b s h d", &x, h = shape![Heads = 12], d = 32, b = 2);
    let _: Tensor<u8, shape![3, Dyn]> = rearrange!("a in -> in a", Tensor::<u8, _>::zeros([2, 3]), in = 3);

    let zero = Tensor::scalar(0u8);
    let _: Tensor<u8, shape![29, 1733]> =
        rearrange!("(a b) -> a b", zero.broadcast_to(shape![50257]), a = 29);
    let _: Tensor<u8, shape![3, 0]> = rearrange!("(a b) -> a b", zero.broadcast_to(shape![0]), a = 3);
    let _: Tensor<u8, shape![1]> = rearrange!("-> 1", &zero);
    let large = zero.broadcast_to(shape![1048576]);
    let _: Tensor<u8, shape![524288, 2]> = rearrange!("(a b) -> a b", &large, b = 2);
    let off: Tensor<u8, shape![Dyn, 3]> = rearrange!("(a b) -> a b", zero.broadcast_to(shape![50001]), b = 3);
    assert_eq!(off.dims(), [16667, 3]);
}

#[test]
fn generic_code_needs_no_clause() {
    fn pairs<T: Element, R: Dim, C: Dim, U: Dim, B: Backend, const N: usize>(
        x: &Tensor<T, shape![R, C, { N }, U], B>,
    ) -> Tensor<T, shape![2, Dyn, R], B> {
        rearrange!("r (c two) n 1 -> two (c n) r", x, two = 2, r = 1)
    }
    assert_eq!(pairs(&tensor![[[["a"], ["b"]], [["c"], ["d"]]]]), tensor![[["a"], ["b"]], [["c"], ["d"]]]);
}

#[test]
fn works_inside_another_macro_and_evaluates_in_order() {
    macro_rules! fold {
        ($pattern:expr, $x:expr, $($name:ident = $len:expr),+) => { rearrange!($pattern, $x, $($name = $len),+) };
    }
    let mut seen = Vec::new();
    let mut note = |value: usize| {
        seen.push(value);
        value
    };
    let y: Tensor<i32, shape![2, Dyn, Dyn]> =
        fold!("(a b c) -> a b c", Tensor::<i32, _>::ones([note(30)]) * 2, c = note(5), a = 2, b = note(3));
    assert_eq!((y.dims(), y.sum().item(), seen), (&[2, 3, 5][..], 60, vec![30, 5, 3]));
}

#[test]
fn a_split_and_a_move_share_the_buffer() {
    let x = Tensor::<f32, _>::zeros([4, 6]);
    assert!(std::ptr::eq(&rearrange!("r (a b) -> b r a", &x, a = 2)[[1, 2, 1]], &x[[2, 4]]));
}

#[test]
fn run_time_errors_repeat_the_pattern_and_the_shape() {
    let x = Tensor::<f32, _>::zeros(vec![2, 10]);
    assert_eq!(
        try_rearrange!("b (h d) -> b h d", &x, h = 3, d = 4).unwrap_err().to_string(),
        r#"rearrange: "b (h d) -> b h d" on shape [2, 10]: an axis of 10 does not match h = 3 times d = 4"#
    );
    let (empty, zero, huge) = (Tensor::<f32, _>::zeros([0]), 0, usize::MAX / 4);
    for (error, ending) in [
        (try_rearrange!("a -> a", &x).err(), "expected rank 1, but found [2, 10]"),
        (try_rearrange!("a b c ... -> a b c ...", &x).err(), "expected rank 3 or more, but found [2, 10]"),
        (try_rearrange!("1 a -> a", &x).err(), "an axis of 2 does not match 1"),
        (try_rearrange!("a b -> b a", &x, a = 3).err(), "an axis of 2 does not match a = 3"),
        (try_rearrange!("a (b c) -> a b c", &x, c = zero).err(), "an axis of 10 does not divide by c = 0"),
        (try_rearrange!("(a b) -> a b", &empty, a = zero).err(), "a = 0 leaves the length of `b` open"),
        (try_rearrange!("(a b c) -> a b c", &empty, a = huge, b = huge).err(), "overflows"),
        (try_rearrange!("... -> ... 1", Tensor::<f32, _>::zeros(vec![1; 32])).err(), "above the limit of 32"),
    ] {
        let message = error.expect(ending).to_string();
        assert!(message.ends_with(ending), "{message}");
    }
}
