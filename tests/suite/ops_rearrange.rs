//! Slicing, joining, growing and products against naive loops, on every kind of layout.

use fastrand::Rng;
use tenshape::prelude::*;

use crate::common::Recorded;
use crate::common::layouts::{at, common_dims, expect, on_each_backend, samplers, small, with};

on_each_backend!(
    slices_are_read_and_assigned,
    parts_split_and_join,
    padding,
    repeating_and_rolling,
    orders_and_shapes,
    parts_of_matrices,
    products,
    strings_move_and_compare,
);

fn any(rng: &mut Rng) -> i32 {
    rng.i32(..)
}

fn slices_are_read_and_assigned<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let dims = s.dims(2);
        let (a, x) = s.pair(&dims, any);
        let (end, step) = (s.rng.usize(..=dims[0]), s.rng.usize(1..4));
        let (start, Some(column)) = (s.rng.usize(..=end), s.rng.choice(0..dims[1])) else { continue };
        let from_the_end = column as isize - dims[1] as isize;
        let region = [&[(end - start).div_ceil(step)], &dims[2..]].concat();
        let is_backwards = s.rng.bool();
        let row = |k: usize| if is_backwards { end - 1 - k * step } else { start + k * step };
        let source = |i: &[usize]| [&[row(i[0]), column], &i[1..]].concat();
        let step = if is_backwards { -(step as isize) } else { step as isize };
        expect(x.slice(s![start..end;step, from_the_end]), &region, &|i| a[&source(i)[..]]);

        let (written, mut after) = (s.within(&region), a.clone());
        let (v, value) = s.pair(&written, any);
        let _ = Tensor::from_fn(&region, |i| std::mem::replace(&mut after[&source(i)[..]], at(&v, i)));
        for mut target in [x.clone(), &x + 0] {
            target.assign(s![start..end;step, column], &value);
            expect(target, &dims, &|i| after[i]);
        }
        expect(x, &dims, &|i| a[i]);
    }
}

fn parts_split_and_join<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let ((a, x), axis) = s.along(any);
        let (dims, len) = (a.dims(), a.dims()[axis]);
        let read = |i: &[usize], position| a[&with(i, axis, &[position])[..]];
        let cut = s.rng.usize(..=len);
        let [head, none, tail] = x.split(axis, [cut, 0, len - cut]);
        expect(tail.clone(), &with(dims, axis, &[len - cut]), &|i| read(i, cut + i[axis]));
        expect(Tensor::concat_all(axis, [head, none, tail]), dims, &|i| a[i]);
        let layers = x.unstack(axis);
        assert_eq!(layers.len(), len);
        if len != 0 {
            expect(Tensor::stack_all(axis, layers), dims, &|i| a[i]);
        }

        let (b, y) = s.pair(&with(dims, axis, &[cut]), any);
        expect(x.concat(axis, &y), &with(dims, axis, &[len + cut]), &|i| {
            i[axis].checked_sub(len).map_or_else(|| a[i], |rest| b[&with(i, axis, &[rest])[..]])
        });
        let (b, y) = s.pair(dims, any);
        expect(x.stack(axis + 1, &y), &with(dims, axis, &[len, 2]), &|i| {
            [&a, &b][i[axis + 1]][&with(i, axis + 1, &[])[..]]
        });

        let (step, last) = (s.rng.usize(1..4), dims.len());
        let windows = [with(dims, axis, &[(len - cut) / step + 1]), vec![cut]].concat();
        expect(x.windows(axis, cut, step), &windows, &|i| read(&i[..last], i[axis] * step + i[last]));
    }
}

fn padding<B: Backend>(on: &B) {
    fn reflected(position: isize, last: isize) -> isize {
        match position {
            _ if last == 0 => 0,
            ..0 => reflected(-position, last),
            _ if position > last => reflected(2 * last - position, last),
            _ => position,
        }
    }
    for mut s in samplers(on) {
        let ((a, x), axis) = s.along(any);
        let mut widths: Vec<_> = a.dims().iter().map(|_| (s.rng.usize(..2), s.rng.usize(..2))).collect();
        widths[axis] = (s.rng.usize(1..7), s.rng.usize(..7));
        let dims: Vec<_> =
            a.dims().iter().zip(&widths).map(|(len, (before, after))| before + len + after).collect();
        let read = |i: &[usize], fold: fn(isize, isize) -> isize| {
            let source =
                |k: usize| fold(i[k] as isize - widths[k].0 as isize, a.dims()[k] as isize - 1) as usize;
            a.try_index(&(0..i.len()).map(source).collect::<Vec<_>>()[..]).map_or(7, |x| *x)
        };
        expect(x.pad(&widths, Pad::Constant(7)), &dims, &|i| read(i, |position, _| position));
        if a.is_empty() {
            assert_eq!(x.try_pad_axis(axis, (1, 0), Pad::Edge).is_err(), a.dims()[axis] == 0);
            continue;
        }
        expect(x.pad(&widths, Pad::Edge), &dims, &|i| read(i, |position, last| position.clamp(0, last)));
        expect(x.pad(&widths, Pad::Reflect), &dims, &|i| read(i, reflected));
    }
}

fn repeating_and_rolling<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let ((a, x), axis) = s.along(any);
        let (dims, len) = (a.dims(), a.dims()[axis]);
        let read = |i: &[usize], position| a[&with(i, axis, &[position])[..]];
        let (times, shift) = (s.rng.usize(..4), s.rng.isize(-50..50));
        expect(x.repeat(axis, times), &with(dims, axis, &[len * times]), &|i| read(i, i[axis] / times));
        expect(x.roll(axis, shift), dims, &|i| {
            read(i, (i[axis] as isize - shift).rem_euclid(len as isize) as usize)
        });

        let reps: Vec<_> =
            (0..s.rng.usize(..=dims.len() + 1)).map(|_| [0, 1, 1, 2, 2, 2][s.rng.usize(..6)]).collect();
        let rank = dims.len().max(reps.len());
        let [own, all] = [dims, &reps].map(|list| [&vec![1; rank - list.len()], list].concat());
        let tiled: Vec<_> = own.iter().zip(all).map(|(len, times)| len * times).collect();
        expect(x.tile(&reps), &tiled, &|i| {
            at(&a, &i.iter().zip(&own).map(|(i, len)| i % len).collect::<Vec<_>>())
        });
    }
}

fn orders_and_shapes<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let ((a, x), axis) = s.along(any);
        let mut order: Vec<_> = (0..a.rank()).collect();
        s.rng.shuffle(&mut order);
        let permuted: Vec<_> = order.iter().map(|&k| a.dims()[k]).collect();
        expect(x.permute(&order), &permuted, &|i| {
            a[&(0..i.len()).map(|k| i[order.iter().position(|&own| own == k).unwrap()]).collect::<Vec<_>>()[..]]
        });
        let merged = [permuted[..axis].iter().product(), 1, permuted[axis..].iter().product()];
        for dims in [&permuted[..], &merged, &with(a.dims(), axis, &[1, a.dims()[axis]])] {
            let expected = Tensor::from_vec(dims, a.to_vec()).unwrap();
            expect(x.reshape_dyn(dims), dims, &|i| expected[i]);
        }
        assert_eq!(x.unsqueeze(axis).squeeze(axis).flatten().to_cpu().to_vec(), a.to_vec());
    }
}

fn parts_of_matrices<B: Backend>(on: &B) {
    for mut s in samplers(on) {
        let (dims, offset) = (s.dims(2), s.rng.isize(-4..=4));
        let ((a, x), row) = (s.pair(&dims, small::<i32>), dims.len() - 2);
        let above = |i: &[usize]| i[row + 1] as isize - i[row] as isize;
        expect(x.tril(offset), &dims, &|i| if above(i) <= offset { a[i] } else { 0 });
        expect(x.triu(offset), &dims, &|i| if above(i) >= offset { a[i] } else { 0 });
        let diagonal = |batch: &[usize], offset| -> Vec<i32> {
            let cells =
                (0..dims[row]).filter_map(|r| Some([batch, &[r, r.checked_add_signed(offset)?]].concat()));
            cells.filter_map(|i| a.try_index(&i[..]).ok().copied()).collect()
        };
        let len = (0..dims[row])
            .filter(|r| r.checked_add_signed(offset).is_some_and(|c| c < dims[row + 1]))
            .count();
        expect(x.diagonal_at(offset), &[&dims[..row], &[len]].concat(), &|i| {
            diagonal(&i[..row], offset)[i[row]]
        });
        expect(x.trace(), &dims[..row], &|i| diagonal(i, 0).iter().sum());
        assert_eq!(x.try_diagonal().is_ok(), dims[row] == dims[row + 1]);
    }
}

fn products<B: Backend>(on: &B) {
    fn check<T: Number + Recorded, B: Backend>(on: &B, draw: fn(&mut Rng) -> T) {
        for mut s in samplers(on).take(40) {
            let batch: Vec<_> = (0..s.rng.usize(..3)).map(|_| s.rng.usize(..3)).collect();
            let [m, k, n] = [(); 3].map(|()| [0, 1, 1, 2, 3, 4, 5, 9][s.rng.usize(..8)]);
            let (left, right) = (s.within(&batch), s.within(&batch));
            let (a, x) = s.pair(&[&left[..], &[m, k]].concat(), draw);
            let (b, y) = s.pair(&[&right[..], &[k, n]].concat(), draw);
            let (v, vector) = s.pair(&[k], draw);
            let read = |x, batch: &[usize], row, column| at(x, &[batch, &[row, column]].concat());
            expect(x.matmul(&y), &[common_dims(&left, &right), vec![m, n]].concat(), &|i| {
                let (batch, &[row, column]) = i.split_last_chunk().unwrap();
                (0..k).map(|p| read(&a, batch, row, p) * read(&b, batch, p, column)).sum()
            });
            expect(x.matmul(&vector), &[&left[..], &[m]].concat(), &|i| {
                (0..k).map(|p| a[&[i, &[p]].concat()[..]] * v[[p]]).sum()
            });
            expect(vector.matmul(&y), &[&right[..], &[n]].concat(), &|i| {
                (0..k).map(|p| v[[p]] * read(&b, &i[..right.len()], p, i[right.len()])).sum()
            });
            expect(vector.dot(&vector).into_dyn(), &[], &|_| v.iter().map(|&x| x * x).sum());
        }
    }
    check(on, small::<f32>);
    check(on, small::<f64>);
    check(on, small::<f16>);
    check(on, small::<bf16>);
    check(on, small::<i64>);
    check(on, small::<u8>);
    check(on, |rng| Complex::<f32>::new(small(rng), small(rng)));
}

fn strings_move_and_compare<B: Backend>(on: &B) {
    let mut x = tensor![["b", "a"], ["c", ""]].into_dyn().to(on).transpose();
    assert_eq!(x.sort(0).roll(1, 1).to_cpu(), tensor![["", "a"], ["c", "b"]]);
    assert_eq!(x.max_axis(1).pad(&[(1, 0)], Pad::Constant("-".into())).to_cpu(), tensor!["-", "c", "a"]);
    x.assign(s![0], "z");
    assert_eq!(x.less("z").select(&x, "?").tril(0).to_cpu(), tensor![["?", ""], ["a", ""]]);
}
