//! The ops that give a static result for static operands. The tests of values and of allocations share these lists.

/// Passes `$check!` the ops that move elements. `$x` and `$y` are `[$rows, $columns]` and `$v` is `[$columns]`.
macro_rules! moves {
    ($check:ident $context:tt, $x:ident $y:ident $v:ident, $rows:literal $columns:literal) => {
        $check! { $context:
            $x.copy(), $x.transpose(), $x.permute((Axis::<1>, Axis::<0>)), $x.swap_axes(Axis::<0>, Axis::<1>),
            $x.reshape(to![$columns, $rows]), $x.flatten(), $x.unsqueeze(Axis::<1>),
            $x.unsqueeze(Axis::<2>).squeeze(Axis::<2>), $v.broadcast_to(shape![2, $columns]), $x.flip(Axis::<0>),
            $x.roll(Axis::<1>, -1), $x.slice(s![1.., ..2]), $x.slice(s![..;2, 1..]), $x.slice(s![-1]),
            $x.slice(s![.., 1]), $x.slice(s![..2, ..2]).diagonal(), $v.slice(s![..2]).diagonal_matrix(), $x.tril(0),
            $x.triu(1), $v.concat(Axis::<0>, &$v), $v.stack(Axis::<1>, &$v),
            $x.slice(s![.., ..1]).concat(Axis::<1>, &$y.slice(s![.., ..1])),
            $x.take(Axis::<1>, &tensor![1, -1]), $x.put_along(Axis::<0>, &tensor![[1], [-1], [1]], &$v),
            $x.take_along(Axis::<0>, &tensor![[1], [-2]]),
            {
                let mut z = $x.clone();
                z.assign(s![1.., ..2], $y.slice(s![..-1, -2..]));
                z.assign(s![0], &$v);
                z
            }
        }
    };
}

/// As [`moves!`], for the ops on any real numbers whose results do not depend on the order of their steps.
macro_rules! exact {
    ($check:ident $context:tt, $x:ident $y:ident $v:ident) => {
        $check! { $context:
            &$x + &$y, &$x - &$v, &$x * 2 + &$y, &$y - &$x * 3, -$x.clone(), $x.abs(), $x.maximum(&$v), $x.pow(2),
            $x.less(&$y), $x.equal(&$v), $x.greater(1), $x.cast::<i16>(), $x.cast::<f64>(), $x.map(|&x| x as f64),
            $x.max(), $x.min_axis(Axis::<0>), $x.max_axis(Keep(Axis::<1>)), $x.argmin(), $x.argmax_axis(Axis::<0>),
            $x.sort(Axis::<1>), $x.argsort_descending(Axis::<0>), $x.zeros_like(), $x.is_close(&$v, 0.25, 1.0),
            $v.sort(Axis::<0>).searchsorted(&$x), $v.sort(Axis::<0>).searchsorted_right(&$y),
            {
                let mut z = $x.clone();
                z -= &$v;
                z *= &$y;
                z
            }
        }
    };
}

/// As [`moves!`], for the sums and products of any numbers.
macro_rules! totals {
    ($check:ident $context:tt, $x:ident $y:ident $v:ident) => {
        $check! { $context:
            $x.sum(), $x.sum_axis(Axis::<0>), $x.sum_axis(Axis::<1>), $x.sum_axis((Axis::<1>, Axis::<0>)),
            $x.prod_axis(Axis::<0>), $x.mean(), $x.mean_axis(Axis::<0>), $x.norm(), $x.norm_axis(Axis::<1>),
            $x.cumsum(Axis::<0>), $x.cumsum(Axis::<1>), $x.cumprod(Axis::<0>), $x.trace(), $x.matmul(&$v),
            $x.matmul(&$y.transpose()), $x.transpose().matmul(&$y), $v.matmul(&$y.transpose()), $v.dot(&$v),
            $x.index_add(Axis::<0>, &tensor![2, 0, 2], &$v), $v.outer(&$v),
            $x.slice(s![.., ..3]).cross(&$v.slice(s![-3..]))
        }
    };
}

/// As [`moves!`], for the ops on floats.
macro_rules! functions {
    ($check:ident $context:tt, $x:ident $y:ident $v:ident) => {
        $check! { $context:
            &$x / &$y, &$x * 0.5, $x.exp(), ($x.lazy() * &$y + 1).eval(),
            $x.sqrt(), $x.is_nan(), $x.hypot(&$v), $x.var(1), $x.std_axis(Axis::<0>, 0),
            $x.logsumexp_axis(Axis::<1>), $x.median(), $x.quantile_axis(Axis::<0>, 0.3), $x.softmax(Axis::<0>),
            $x.log_softmax(Axis::<1>), $x.layer_norm(&$v, &$v, $v.full_like(0.125).max().item())
        }
    };
}

pub(crate) use {exact, functions, moves, totals};
