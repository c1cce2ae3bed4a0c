//! What the compiler keeps, and that generic code needs no clauses.

use tenshape::prelude::*;
use tenshape::{Mask, Rope};

axes!(Batch, Seq, Past);

type Heads<T, N, H, L, D, B> = Tensor<T, shape![N, H, L, D], B>;

fn step<T: Float, N: Dim, H: Dim, G: Dim, L: Dim, D: Dim, B: Backend>(
    q: &Heads<T, N, H, L, D, B>,
    k: &Heads<T, N, G, L, D, B>,
    cache: &mut Heads<T, N, G, Past, D, B>,
    gain: &Tensor<bf16, shape![D], B>,
    visible: &Tensor<bool, shape![N, 1, 1, Past]>,
    rope: &Rope,
) -> Heads<T, N, H, L, D, B> {
    let start = cache.dim(Axis::<2>);
    cache.append(Axis::<2>, &k.rope(rope, start));
    q.rms_norm(gain, 1e-5).rope(rope, start).attention(cache, cache, (Mask::Causal, visible))
}

#[test]
fn names_and_static_lengths_pass_through_generic_code() {
    let q = Tensor::<f32, _>::ones(shape![Batch = 2, 6, Seq = 1, 4]);
    let k = Tensor::ones(shape![Batch = 2, 2, Seq = 1, 4]);
    let mut cache = Tensor::zeros(shape![Batch = 2, 2, Past = 0, 4]);
    let (gain, visible) = (Tensor::ones(shape![4]), Tensor::ones(shape![Batch = 2, 1, 1, Past = 1]));
    let y: Tensor<f32, shape![Batch, 6, Seq, 4]> =
        step(&q, &k, &mut cache, &gain, &visible, &Rope::new(4, 1e4));
    assert_eq!((cache.dims(), y), (&[2, 2, 1, 4][..], q));
}

#[test]
fn leading_axes_broadcast_and_the_values_give_the_last() {
    let q = Tensor::<f32, _>::ones(shape![4, 3, 2]);
    let (k, v) = (Tensor::<f16, _>::ones(shape![5, 2, 7, 2]), Tensor::<f64, _>::ones(shape![1, 2, 7, 6]));
    let y: Tensor<f32, shape![5, 4, 3, 6]> = q.attention(&k, &v, Mask::None);
    assert_close!(y, Tensor::<f32, _>::ones(shape![5, 4, 3, 6]));
    let loose: Tensor<f32, DynShape> = q.attention(&k.into_dyn(), &v, &tensor![[0.0], [0.0], [0.0]]);
    assert_eq!(loose, y);
}

#[test]
fn a_named_batch_does_not_stretch() {
    let (q, k) = (
        Tensor::<f32, _>::ones(shape![Batch = 2, 1, 1, 1]),
        Tensor::<f32, _>::ones(shape![Batch = 1, 1, 1, 1]),
    );
    assert!(q.try_attention(&q, &k, Mask::None).is_err());
}

#[test]
fn a_rope_can_be_shared_between_threads() {
    fn share<T: Send + Sync + Clone + std::fmt::Debug>(x: &T) -> String {
        format!("{:?}", x.clone())
    }
    assert_eq!(share(&Rope::new(4, 4)), "Rope { frequencies: [1.0, 0.5], pairing: Halves }");
}
