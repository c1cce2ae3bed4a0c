//! Causal multi-head attention, over any float dtype and any lengths of `Batch` and `Seq`.

use tenshape::prelude::*;

axes!(Batch, Seq);

type Tokens<T> = Tensor<T, shape![Batch, Seq, 4]>;
type Weight<T> = Tensor<T, shape![4, 4]>;

fn attention<T: Float>(x: &Tokens<T>, [query, key, value, output]: &[Weight<T>; 4]) -> Tokens<T> {
    let [q, k, v] = [query, key, value].map(|w| rearrange!("b s (h d) -> b h s d", x.matmul(w), h = 2));
    let scores = einsum!("bhqd,bhkd->bhqk", &q, &k) / (q.dim(Axis::<-1>).get() as f64).sqrt();
    let seen = Tensor::full(shape![x.dim(Seq), x.dim(Seq)], true).tril(0);
    let weights = seen.select(scores, f64::NEG_INFINITY).softmax(Axis::<-1>);
    rearrange!("b h s d -> b s (h d)", weights.matmul(&v)).matmul(output)
}

fn main() {
    let wave = |position: usize, phase: f64| (position.pow(2) as f64 * 0.1 + phase).sin() as f32;
    let x = Tensor::from_fn(shape![Batch = 2, Seq = 3, 4], |[b, s, i]| wave(12 * b + 4 * s + i, 0.0));
    let weights =
        [1.0, 2.0, 3.0, 4.0].map(|phase| Tensor::from_fn(shape![4, 4], |[i, j]| wave(4 * i + j, phase)));
    let y = attention(&x, &weights);
    println!("{y:.3}");

    // Recorded from the same computation in NumPy 2.4.6, in `f64`.
    let expected = tensor![
        [
            [0.46361, 1.40651, 0.18607, 1.65084],
            [0.22916, -0.56449, -0.27952, -0.76508],
            [0.28425, 0.25535, -0.09469, 0.22522],
        ],
        [
            [-0.35008, -2.59894, -0.47144, -3.09599],
            [-0.82091, -2.45829, -0.70394, -2.94488],
            [0.22937, -1.33220, -0.54652, -1.62929],
        ],
    ];
    assert_close!(y.into_dyn(), expected);
}
