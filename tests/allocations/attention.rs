use tenshape::prelude::*;
use tenshape::{Mask, Rope};

use crate::counter::tally;

/// The tally is of one thread, which must then do all the work.
fn alone<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    #[cfg(feature = "parallel")]
    return rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(work);
    #[cfg(not(feature = "parallel"))]
    work()
}

#[test]
fn attention_and_its_gradients_never_hold_the_scores() {
    const LEN: usize = 700;
    let (x, bias) = (Tensor::<f32, _>::ones([1, LEN, 2]).contiguous(), Tensor::<f32, _>::ones([LEN]));
    let both =
        || value_and_grad(&(x.clone(), bias), |(x, bias)| x.attention(x, x, (Mask::Causal, bias)).sum());
    let (_, tally) = alone(|| tally(both));
    assert!(tally.peak_bytes < (LEN * LEN * 4 / 5) as isize, "{tally:?}");
}

#[test]
fn decoding_neither_repeats_nor_converts_the_cache() {
    let (q, cache) = (Tensor::<f32, _>::ones([6, 1, 16]), Tensor::<f16, _>::ones([2000, 2, 16]).contiguous());
    let cache = cache.permute([1, 0, 2]);
    let (_, tally) = alone(|| tally(|| q.attention(&cache, &cache, Mask::Causal)));
    assert!(tally.allocations == 2 && tally.allocated_bytes < cache.len() / 8, "{tally:?}");
}

#[test]
fn merging_the_heads_of_a_result_is_free() {
    let x = Tensor::<f32, _>::ones(shape![2, 3, 20, 8]);
    let y = x.attention(&x, &x, Mask::None);
    assert_eq!(tally(|| rearrange!("b h s d -> b s (h d)", y)).1.allocations, 0);
}

#[test]
fn appending_takes_amortised_memory_along_an_inner_axis() {
    let (mut cache, token) = (Tensor::<f32, _>::zeros([3, 0, 8]), Tensor::<f32, _>::ones([3, 1, 8]));
    let (_, tally) = tally(|| (0..1000).for_each(|_| cache.append(1, &token)));
    assert!(tally.allocations <= 17 && tally.allocated_bytes < 5 * 4 * cache.len(), "{tally:?}");
    assert!(tally.live_bytes() as usize <= 6 * cache.len() + 1024, "{tally:?}");
}

#[test]
fn appending_under_a_gradient_does_not_copy_the_cache_each_time() {
    let token = Tensor::<f32, _>::ones([2, 1, 1000]).contiguous();
    let grow = |token: &Tensor<f32, _, Grad>| {
        let mut cache = token.clone();
        (0..99).for_each(|_| cache.append(1, token));
        cache.sum()
    };
    let ((_, by_token), tally) = tally(|| value_and_grad(&token, grow));
    assert!(by_token[[1, 0, 7]] == 100.0 && tally.allocated_bytes < 10 * 100 * 8000, "{tally:?}");
}

#[test]
fn layers_share_the_table_of_a_rope() {
    let (rope, x) = (Rope::new(8, 1e4), Tensor::<f32, _>::ones([3, 5, 8]).contiguous());
    let _ = x.rope(&rope, 9);
    assert_eq!(tally(|| x.rope(&rope, 9)).1.allocations, 1);
}

#[test]
fn rms_norm_of_an_inline_tensor_never_allocates() {
    let (x, gain) = (tensor![[1.0, 2.0], [3.0, 4.0]], tensor![1.0, 2.0].cast::<bf16>());
    assert_eq!(tally(|| x.rms_norm(&gain, 1e-5)).1.allocations, 0);
}
