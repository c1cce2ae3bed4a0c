//! Reductions, scans, sorts and lookups against naive loops, on every kind of layout.

use std::cmp::Ordering;

use fastrand::Rng;
use tenshape::prelude::*;

use crate::common::layouts::{
    Dynamic, at, expect, expect_near, lane, on_each_backend, samplers, small, wild, with,
};

on_each_backend!(
    reductions_over_any_axes,
    normalising,
    scans_and_differences,
    sorts_are_stable_with_nan_greatest,
    distinct_values_and_their_places,
    lookups,
    the_last_value_put_at_a_position_stays,
    quantiles_interpolate,
);

/// The order of `sort`, in which zeros of either sign tie.
fn order(a: &f64, b: &f64) -> Ordering {
    a.partial_cmp(b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

/// The first NaN, or else the first greatest of `sign * x`.
fn extreme(values: &[f64], sign: f64) -> usize {
    (0..values.len()).min_by(|&i, &j| order(&(sign * values[j]), &(sign * values[i]))).unwrap()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64], ddof: usize) -> f64 {
    values.iter().map(|x| (x - mean(values)).powi(2)).sum::<f64>() / values.len().saturating_sub(ddof) as f64
}

fn logsumexp(values: &[f64]) -> f64 {
    values.iter().map(|x| x.exp()).sum::<f64>().ln()
}

fn reductions_over_any_axes<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let (dims, draw) = (s.dims(0), if s.rng.bool() { wild::<f64> } else { small });
        let (a, x) = s.pair(&dims, draw);
        let mut axes: Vec<_> = (0..dims.len()).filter(|_| s.rng.u8(..3) != 0).collect();
        s.rng.shuffle(&mut axes);
        let by_role = |reduced: bool| -> Vec<_> {
            (0..dims.len()).map(|k| if axes.contains(&k) == reduced { dims[k] } else { 1 }).collect()
        };
        let (kept, covered, keep) = (by_role(false), by_role(true), Keep(&axes));
        let group = |i: &[usize]| {
            let element = |j: &[usize]| a[&i.iter().zip(j).map(|(i, j)| i + j).collect::<Vec<_>>()[..]];
            Tensor::from_fn(&covered, element).into_vec()
        };
        let check = |along, whole: Tensor<f64, (), B>, naive: fn(&[f64]) -> f64| {
            expect_near(along, &kept, 1e-12, &|i| naive(&group(i)));
            expect_near(whole.into_dyn(), &[], 1e-12, &|_| naive(&a.to_vec()));
        };
        check(x.sum_axis(keep), x.sum(), |v| v.iter().sum());
        check(x.mean_axis(keep), x.mean(), mean);
        check(x.var_axis(keep, 1), x.var(1), |v| variance(v, 1));
        check(x.std_axis(keep, 0), x.std(0), |v| variance(v, 0).sqrt());
        check(x.logsumexp_axis(keep), x.logsumexp(), logsumexp);
        check(x.norm_axis(keep), x.norm(), |v| v.iter().map(|x| x * x).sum::<f64>().sqrt());
        // Halving keeps long products finite, in any order.
        check((&x / 2).prod_axis(keep), (&x / 2).prod(), |v| v.iter().map(|x| x / 2.0).product());
        expect(x.greater(0).sum_axis(keep), &kept, &|i| group(i).iter().filter(|&&x| x > 0.0).count() as i64);
        expect(x.greater(3).any_axis(keep), &kept, &|i| group(i).iter().any(|&x| x > 3.0));
        expect(x.less(4).all_axis(keep), &kept, &|i| group(i).iter().all(|&x| x < 4.0));
        if covered.contains(&0) {
            assert!(x.try_max_axis(keep).is_err() && x.try_argmin().is_err());
            continue;
        }
        expect(x.max_axis(keep), &kept, &|i| group(i)[extreme(&group(i), 1.0)]);
        expect(x.min_axis(keep), &kept, &|i| group(i)[extreme(&group(i), -1.0)]);
        expect(x.argmax_axis(keep), &kept, &|i| extreme(&group(i), 1.0) as i64);
        expect(x.argmin_axis(keep), &kept, &|i| extreme(&group(i), -1.0) as i64);
        if let [first, second] = axes[..] {
            let rest: Vec<_> = (0..dims.len()).filter(|k| !axes.contains(k)).map(|k| dims[k]).collect();
            let from_the_end = second as isize - dims.len() as isize;
            assert_close!(x.sum_axis((first, from_the_end)), x.sum_axis(keep).reshape_dyn(rest));
        }
    }
}

fn normalising<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let masked = |rng: &mut Rng| if rng.u8(..9) == 0 { f64::NEG_INFINITY } else { small(rng) };
        let ((a, x), axis) = s.along(masked);
        let logarithm = |i: &[usize]| a[i] - logsumexp(&lane(&a, axis, i));
        expect_near(x.log_softmax(axis), a.dims(), 1e-12, &logarithm);
        expect_near(x.softmax(axis), a.dims(), 1e-12, &|i| logarithm(i).exp());
        expect_near(x.cast::<f32>().softmax(axis), a.dims(), 1e-6, &|i| logarithm(i).exp() as f32);

        let last = a.rank() - 1;
        let [(g, gain), (b, bias)] = [(); 2].map(|()| s.pair(&a.dims()[last..], small::<f64>));
        expect_near(x.layer_norm(&gain, &bias, 1e-3), a.dims(), 1e-12, &|i| {
            let row = lane(&a, last, i);
            (a[i] - mean(&row)) / (variance(&row, 0) + 1e-3).sqrt() * at(&g, i) + at(&b, i)
        });
    }
}

fn scans_and_differences<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let ((a, x), axis) = s.along(wild::<f64>);
        expect(x.cumsum(axis), a.dims(), &|i| lane(&a, axis, i)[..=i[axis]].iter().sum());
        let shorter = with(a.dims(), axis, &[a.dims()[axis].saturating_sub(1)]);
        expect(x.diff(axis), &shorter, &|i| a[&with(i, axis, &[i[axis] + 1])[..]] - a[i]);

        let ((a, x), axis) = s.along(|rng| rng.i8(..));
        let start = |i: &[usize]| lane(&a, axis, i).into_iter().take(i[axis] + 1).map(i64::from);
        expect(x.cumsum(axis), a.dims(), &|i| start(i).sum());
        expect(x.cumprod(axis), a.dims(), &|i| start(i).fold(1, i64::wrapping_mul));
    }
}

fn sorts_are_stable_with_nan_greatest<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let ((a, x), axis) = s.along(wild::<f64>);
        let check = |(values, positions), dims: &[usize], descending: bool| {
            let position = |i: &[usize]| {
                let lane = lane(&a, axis, i);
                let mut all: Vec<_> = (0..lane.len()).collect();
                all.sort_by(
                    |&p, &q| if descending { order(&lane[q], &lane[p]) } else { order(&lane[p], &lane[q]) },
                );
                all[i[axis]]
            };
            let expected: Dynamic<i64> = Tensor::from_fn(dims, |i| position(i) as i64);
            expect::<_, B>(positions, dims, &|i| expected[i]);
            expect::<_, B>(values, dims, &|i| a[&with(i, axis, &[expected[i] as usize])[..]]);
        };
        check((x.sort(axis), x.argsort(axis)), a.dims(), false);
        check((x.sort_descending(axis), x.argsort_descending(axis)), a.dims(), true);
        let k = s.rng.usize(..=a.dims()[axis]);
        check(x.top_k(axis, k), &with(a.dims(), axis, &[k]), true);
    }
}

fn distinct_values_and_their_places<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let dims = s.dims(0);
        let (a, x) = s.pair(&dims, wild::<f64>);
        let mut all = a.to_vec();
        all.sort_by(order);
        let runs: Vec<_> = all.chunk_by(|a, b| order(a, b).is_eq()).collect();
        expect(x.unique().into_dyn(), &[runs.len()], &|i| runs[i[0]][0]);
        expect(x.unique_counts().1.into_dyn(), &[runs.len()], &|i| runs[i[0]].len() as i64);

        let (dims, sorted) = (s.dims(0), x.flatten().sort_descending(0).flip(0));
        let (b, y) = s.pair(&dims, wild::<f64>);
        let count = |i: &[usize], most| all.iter().filter(|x| order(x, &b[i]) <= most).count() as i64;
        expect(sorted.searchsorted(&y), &dims, &|i| count(i, Ordering::Less));
        expect(sorted.searchsorted_right(&y), &dims, &|i| count(i, Ordering::Equal));
    }
}

fn lookups<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let ((a, x), axis) = s.along(|rng| rng.i32(-99..99));
        let len = a.dims()[axis] as i32;
        if len == 0 {
            assert!(x.try_take(axis, &tensor![0]).is_err());
            continue;
        }
        let (draw, place) = (|rng: &mut Rng| rng.i32(-len..len), |index: i32| index.rem_euclid(len) as usize);
        let own: Vec<_> = (0..s.rng.usize(..3)).map(|_| s.rng.usize(..4)).collect();
        let ((p, picks), taken) = (s.pair(&own, draw), with(a.dims(), axis, &own));
        let source = |i: &[usize]| {
            let (inner, after) = i[axis..].split_at(own.len());
            [&i[..axis], &[place(p[inner])], after].concat()
        };
        expect(x.take(axis, &picks), &taken, &|i| a[&source(i)[..]]);
        assert!(x.try_take(axis, &tensor![len]).is_err() && x.try_take(axis, &tensor![-len - 1]).is_err());

        let (added, mut totals) = (s.within(&taken), a.clone());
        let (v, values) = s.pair(&added, small::<i32>);
        let _ = Tensor::from_fn(&taken, |i| {
            totals[&source(i)[..]] += at(&v, i);
            true
        });
        expect(x.index_add(axis, &picks, &values), a.dims(), &|i| totals[i]);
        expect(x.clone(), a.dims(), &|i| a[i]);

        let classes = [&own[..], &[len as usize]].concat();
        expect(picks.one_hot(len as usize), &classes, &|i| place(p[&i[..own.len()]]) == i[own.len()]);

        let dims = with(a.dims(), axis, &[s.rng.usize(..5)]);
        let stretched: Vec<_> =
            (0..dims.len()).map(|k| if k != axis && s.rng.bool() { 1 } else { dims[k] }).collect();
        let (p, picks) = s.pair(&stretched, draw);
        expect(x.take_along(axis, &picks), &dims, &|i| a[&with(i, axis, &[place(at(&p, i))])[..]]);
    }
}

fn the_last_value_put_at_a_position_stays(on: &impl Backend) {
    for mut cases in samplers(on) {
        let ((mut expected, x), axis) = cases.along(wild::<f32>);
        let len = x.dims()[axis] as i64;
        let dims = with(x.dims(), axis, &[if len == 0 { 0 } else { cases.rng.usize(..6) }]);
        let ((places, indices), (added, values)) =
            (cases.pair(&dims, |rng| rng.i64(-len..len.max(1))), cases.pair(&dims, wild::<f32>));
        _ = Tensor::from_fn(dims, |index| {
            let place = places[index].rem_euclid(len) as usize;
            expected[&with(index, axis, &[place])] = added[index];
            true
        });
        expect(x.put_along(axis, &indices, &values), expected.dims(), &|index| expected[index]);
    }
    let words = tensor![["a", "b"]].to(on);
    assert_eq!(words.put_along(1, &tensor![[-1]], "c").to_cpu(), tensor![["a", "c"]]);
    let error = words.try_put_along(1, &tensor![[2]], "c").unwrap_err();
    assert_eq!(error.to_string(), "put_along: index 2 is out of range for an axis of length 2");
    let error = words.into_dyn().try_put_along(1, &tensor![[0], [1]], "c").unwrap_err();
    assert_eq!(error.to_string(), "put_along: indices of shape [2, 1] would stretch [1, 2]");
}

fn quantiles_interpolate(on: &impl Backend) {
    for mut cases in samplers(on) {
        let (((host, x), axis), q) = (cases.along(wild::<f32>), f64::from(cases.rng.u8(..=8)) / 8.0);
        expect(x.quantile_axis(Keep(axis), q), &with(x.dims(), axis, &[1]), &|index| {
            let mut sorted = lane(&host, axis, index);
            if sorted.is_empty() || sorted.iter().any(|x| x.is_nan()) {
                return f32::NAN;
            }
            sorted.sort_by(f32::total_cmp);
            let place = q as f32 * (sorted.len() - 1) as f32;
            let (low, high) = (sorted[place as usize], sorted[place.ceil() as usize]);
            if low == high { low } else { low * (1.0 - place.fract()) + high * place.fract() }
        });
    }
    for x in
        [tensor![[5, 1], [2, 9]].to(on).quantile(0.9), tensor![5, 1, 2, 9].into_dyn().to(on).quantile(0.9)]
    {
        assert_close!(x, Tensor::scalar(7.8f32));
    }
    let error = tensor![1.0].to(on).try_quantile(50.0).unwrap_err();
    assert_eq!(error.to_string(), "quantile: `q` must be from 0 to 1, but is 50");
}
