//! Correctly rounded square roots, in less time than the instructions take.
//!
//! The true root is `root + residue * slope`, where `residue = x - root^2`. An estimate of the root is refined, and that sum
//! is then rounded with a slope that is a little too steep and with one a little too flat. If the two agree, they are right.

use std::arch::x86_64::*;

#[inline]
#[target_feature(enable = "avx512f,avx512dq")]
pub(super) fn sqrt_ps(x: __m512) -> __m512 {
    /// Twice the error of the estimate.
    const MARGIN: f32 = 1.0 / (1 << 13) as f32;
    let inverse = _mm512_rsqrt14_ps(x);
    let steep = _mm512_mul_ps(inverse, _mm512_set1_ps(0.5 * (1.0 + MARGIN)));
    let flat = _mm512_mul_ps(inverse, _mm512_set1_ps(0.5 * (1.0 - MARGIN)));
    let root = _mm512_mul_ps(x, inverse);
    let root = _mm512_fmadd_ps(_mm512_fnmadd_ps(root, root, x), steep, root);
    let residue = _mm512_fnmadd_ps(root, root, x);
    let (first, second) = (_mm512_fmadd_ps(residue, steep, root), _mm512_fmadd_ps(residue, flat, root));
    // The residue of a smaller number may underflow.
    let is_large = _mm512_cmp_ps_mask::<_CMP_GT_OQ>(x, _mm512_set1_ps(1e-30));
    let is_right = _mm512_mask_cmp_ps_mask::<_CMP_EQ_OQ>(is_large, first, second);
    if is_right == u16::MAX { first } else { _mm512_sqrt_ps(x) }
}

#[inline]
#[target_feature(enable = "avx512f,avx512dq")]
pub(super) fn sqrt_pd(x: __m512d) -> __m512d {
    /// Five times the error of the estimate after one of Newton's steps.
    const MARGIN: f64 = 1.0 / (1 << 25) as f64;
    let (inverse, half) = (_mm512_rsqrt14_pd(x), _mm512_set1_pd(0.5));
    let (root, slope) = (_mm512_mul_pd(x, inverse), _mm512_mul_pd(half, inverse));
    let shortfall = _mm512_fnmadd_pd(root, slope, half);
    let (root, slope) = (_mm512_fmadd_pd(root, shortfall, root), _mm512_fmadd_pd(slope, shortfall, slope));
    let steep = _mm512_mul_pd(slope, _mm512_set1_pd(1.0 + MARGIN));
    let flat = _mm512_mul_pd(slope, _mm512_set1_pd(1.0 - MARGIN));
    let root = _mm512_fmadd_pd(_mm512_fnmadd_pd(root, root, x), slope, root);
    let residue = _mm512_fnmadd_pd(root, root, x);
    let (first, second) = (_mm512_fmadd_pd(residue, steep, root), _mm512_fmadd_pd(residue, flat, root));
    let is_large = _mm512_cmp_pd_mask::<_CMP_GT_OQ>(x, _mm512_set1_pd(1e-270));
    let is_right = _mm512_mask_cmp_pd_mask::<_CMP_EQ_OQ>(is_large, first, second);
    if is_right == u8::MAX { first } else { _mm512_sqrt_pd(x) }
}
