//! Random tensors. The seeds are fixed, and each statistical bound would refuse a right generator on about one
//! seed in 5,000.

use tenshape::prelude::*;

use crate::common::with_dtype;

const DRAWS: usize = 40_000;

/// Pearson's test on 16 bins, two-sided: counts that are too even fail too.
fn fits(bins: impl Iterator<Item = usize>, chances: [f64; 16]) -> bool {
    let mut counts = [0.0; 16];
    bins.for_each(|bin| counts[bin] += 1.0);
    let total: f64 = counts.iter().sum();
    let statistic =
        counts.iter().zip(chances).map(|(count, p)| (count - total * p).powi(2) / (total * p)).sum();
    (2.408..44.263).contains(&statistic)
}

fn is_even(bins: impl Iterator<Item = usize>) -> bool {
    fits(bins, [1.0 / 16.0; 16])
}

fn is_standard_normal(x: &Tensor<f64, shape![Dyn]>) -> bool {
    let below = |edge: usize| match edge {
        0 => 0.0,
        16 => 1.0,
        _ => libm::erfc((8.0 - edge as f64) * 0.45 / 2f64.sqrt()) / 2.0,
    };
    let bins = x.iter().map(|value| (value / 0.45 + 8.0).clamp(0.0, 15.0) as usize);
    fits(bins, std::array::from_fn(|bin| below(bin + 1) - below(bin)))
}

/// The values are those of a separate Python implementation of SplitMix64, xoshiro256++ and the polar method.
#[test]
fn a_seed_always_gives_the_same_values() {
    let generator = &mut Generator::new(42);
    assert_eq!(
        Tensor::<f64, _>::uniform([3], 0..1, generator),
        tensor![f64: 0.8143051451229099, 0.3188210400616611, 0.9838941681774888]
    );
    assert_eq!(Tensor::<i16, _>::uniform([4], -500..500, generator), tensor![i16: 201, 293, 88, -375]);
    assert_eq!(
        Tensor::<f64, _>::normal([4], 0, 1, generator),
        tensor![f64: 0.4670237139695003, -1.2985143875705631, 0.7245438263984764, 0.09954827344003706]
    );
}

#[test]
fn uniform_floats_fill_the_range_and_never_reach_its_end() {
    fn check<T: Float>(generator: &mut Generator) {
        let x = Tensor::<T, _>::uniform([DRAWS], -1.0..1.0, generator).cast::<f64>();
        assert!(x.min().item() >= -1.0 && x.max().item() < 1.0);
        assert!(is_even(x.iter().map(|value| ((value + 1.0) * 8.0) as usize)), "{}", T::DTYPE);
        let narrow = Tensor::<T, _>::uniform([200], T::one()..T::one() + T::epsilon(), generator);
        assert!(narrow.equal(1).all().item());
        let wide = Tensor::<T, _>::uniform([200], T::min_value()..T::max_value(), generator);
        assert!(wide.is_finite().all().item() && (70..130).contains(&wide.less(0).sum().item()));
    }
    let generator = &mut Generator::new(1);
    for name in ["f16", "bf16", "f32", "f64"] {
        with_dtype!(name, T in float => check::<T>(generator));
    }
}

#[test]
fn uniform_integers_are_even_up_to_the_ends_of_the_dtype() {
    let generator = &mut Generator::new(2);
    let small = Tensor::<i8, _>::uniform([DRAWS], -128..128, generator);
    assert_eq!((small.min().item(), small.max().item()), (-128, 127));
    assert!(is_even(small.iter().map(|&value| value as u8 as usize % 16)));
    // Taking remainders would make the first third of this range twice as likely as the rest.
    let large = Tensor::<u64, _>::uniform([DRAWS], 0..3u64 << 62, generator);
    assert!(is_even(large.iter().map(|value| (value / (3 << 58)) as usize)));
    let signed = Tensor::<i64, _>::uniform([DRAWS], i64::MIN..i64::MAX, generator);
    assert!(is_even(signed.iter().map(|value| ((value >> 60) + 8) as usize)));
}

#[test]
fn normal_values_have_the_right_shape_and_are_independent() {
    let generator = &mut Generator::new(3);
    for name in ["f16", "bf16", "f32", "f64"] {
        let x =
            with_dtype!(name, T in float => Tensor::<T, _>::normal([DRAWS], 0.5, 2, generator).cast::<f64>());
        let x = (x - 0.5) / 2;
        assert!(is_standard_normal(&x), "{name}");
        assert!(!is_standard_normal(&(&x * 1.04)) && !is_standard_normal(&(&x + 0.05)), "{name}");
        let neighbours = (x.slice(s![1..]) * x.slice(s![..-1])).mean().item();
        assert!(neighbours.abs() < 3.7 / (DRAWS as f64).sqrt(), "{name}");
    }
    assert_eq!(Tensor::<f32, _>::normal(shape![3], 5, 0, generator), tensor![5.0; 3]);
}

#[test]
fn bad_parameters_are_refused_and_draw_nothing() {
    let generator = &mut Generator::new(4);
    let errors = [
        Tensor::<f32, _>::try_uniform([2], f32::NAN..1.0, generator).unwrap_err(),
        Tensor::<bf16, _>::try_uniform([2], 1.0..1.001, generator).unwrap_err(),
        Tensor::<i32, _>::try_uniform([0], 5..5, generator).unwrap_err(),
        Tensor::<u8, _>::try_uniform([2], 0..257, generator).unwrap_err(),
        Tensor::<u8, _>::try_uniform([2], -1..9, generator).unwrap_err(),
        Tensor::<f16, _>::try_normal([2], 1e6, 1, generator).unwrap_err(),
        Tensor::<f64, _>::try_normal([2], 0, -0.5, generator).unwrap_err(),
    ];
    let expected = [
        "uniform: the range NaN..1 is not finite in f32",
        "uniform: the range 1..1 is empty in bf16",
        "uniform: the range 5..5 is empty",
        "uniform: the range 0..257 does not fit the dtype, u8",
        "uniform: the range -1..9 does not fit the dtype, u8",
        "normal: `mean` must be finite in f16, but is inf",
        "normal: `std` must be finite in f64 and not negative, but is -0.5",
    ];
    assert_eq!(errors.map(|error| error.to_string()), expected);
    let draw = |generator| Tensor::<f64, _>::uniform([2], 0..1, generator);
    assert_eq!(draw(generator), draw(&mut Generator::new(4)));
}

#[test]
fn categories_are_drawn_in_proportion_to_their_weights() {
    let weights = Tensor::arange(1.0, 17.0, 1.0);
    let draws = weights.broadcast_to([DRAWS, 16]).categorical(&mut Generator::new(1));
    assert!(fits(draws.iter().map(|&draw| draw as usize), std::array::from_fn(|k| weights[k] / 136.0)));
    for (weights, words) in
        [([1.0, -1.0], "one is -1"), ([0.0, 0.0], "add up to 0"), ([f64::NAN, 1.0], "NaN")]
    {
        let error = Tensor::from(weights).try_categorical(&mut Generator::new(1)).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
