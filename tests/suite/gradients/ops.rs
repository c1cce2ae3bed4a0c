//! Every differentiable op as a function of two 3x4 tensors. `scripts/record_gradients.py` has the same in PyTorch.

use tenshape::prelude::*;

pub type X<T, B> = Tensor<T, DynShape, B>;

macro_rules! ops {
    (|$a:ident, $b:ident| $($method:ident)+; $($name:ident => $body:expr,)+) => {
        pub const NAMES: &[&str] = &[$(stringify!($method),)+ $(stringify!($name)),+];

        pub fn apply<T: Float, B: Backend>(name: &str, $a: &X<T, B>, $b: &X<T, B>) -> X<T, B> {
            match name {
                $(stringify!($method) => $a.$method().into_dyn(),)+
                $(stringify!($name) => $body.into_dyn(),)+
                _ => panic!("no op is named {name}"),
            }
        }
    };
}

ops! { |a, b|
    abs sign floor ceil round trunc square sqrt rsqrt recip exp exp_m1 ln ln_1p log2 log10 sin cos tan asin acos
    atan sinh cosh tanh asinh acosh atanh erf relu relu6 selu sigmoid softplus silu gelu gelu_tanh
    sum prod mean logsumexp norm max min trace;
    neg => -a,
    clamp => a.clamp(-1, 0.5),
    leaky_relu => a.leaky_relu(0.25),
    elu => a.elu(0.5),
    add => a + b.slice(s![0]),
    sub => a.slice(s![.., ..1]) - b,
    mul => a * b,
    div => a / b,
    rem => a % (b.abs() + 0.25),
    rem_euclid => a.rem_euclid(b.abs() + 0.25),
    pow => a.pow(b),
    maximum => a.maximum(b),
    minimum => a.minimum(b),
    atan2 => a.atan2(b),
    hypot => a.hypot(b),
    select => a.greater(b).select(a, b.slice(s![0])),
    sum_axis => a.sum_axis(0),
    prod_axis => a.prod_axis(1),
    max_axis => a.max_axis(1),
    min_axis => a.min_axis(0),
    var_axis => a.var_axis(1, 1),
    std_axis => a.slice(s![..2]).std_axis(0, 0),
    norm_axis => a.slice(s![.., ..1]).norm_axis(1),
    softmax => a.softmax(0),
    log_softmax => a.log_softmax(1),
    layer_norm => a.layer_norm(&b.slice(s![0]), &b.slice(s![1]), 1e-2),
    cumsum => a.cumsum(1),
    cumprod => a.flatten().slice(s![..7]).cumprod(0),
    diff => a.diff(1),
    sort => a.sort(1),
    top_k => a.top_k(1, 2).0,
    take => a.take(0, &tensor![2, 0, -1]),
    take_along => a.take_along(1, &tensor![[3, 3], [0, 1], [2, 0]]),
    index_add => a.index_add(0, &tensor![2, 0, 2], b),
    filter => a.filter(&b.greater(0)),
    slice => a.slice(s![1.., ..;3]),
    assign => {
        let mut written = a.clone();
        written.assign(s![1.., ..;2], b.slice(s![0, ..2]));
        written
    },
    permute => a.reshape(to![3, 2, 2]).permute([2, 0, 1]).flip(1),
    concat => a.concat(1, &b.slice(s![.., 1..])),
    stack => a.stack(1, b),
    pad => a.pad_axis(1, (2, 1), Pad::Reflect),
    tile => a.tile(&[2, 2]).roll(1, 1),
    repeat => a.repeat(0, 2),
    windows => a.flatten().windows(0, 4, 3),
    tril => a.tril(1),
    matmul => a.matmul(&b.transpose()),
    matmul_batched => a.reshape(to![3, 1, 2, 2]).matmul(&b.reshape(to![2, 2, 3])),
    matmul_vector => a.matmul(&b.slice(s![0])).matmul(b),
    einsum => einsum!("ij,kj,kl->li", a, b, a),
    lazy => ((a.lazy() * b + a).tanh() * 0.5).eval(),
    put_along => a.put_along(1, &tensor![[3], [0], [2]], b.slice(s![.., ..1])),
    quantile_axis => (a + tensor![0, 1, 2, 3].cast::<T>() * 0.015625).quantile_axis(1, 0.4),
    outer => a.slice(s![0]).outer(&b.slice(s![1])),
    cross => a.slice(s![.., ..3]).cross(&b.slice(s![..1, 1..])),
    diagonal_matrix => a.diagonal_matrix(),
    solve => invertible(a).solve(b),
    inv => invertible(a).inv(),
    det => (invertible(a) / 16).det(),
}

fn invertible<T: Float, B: Backend>(a: &X<T, B>) -> X<T, B> {
    a.slice(s![.., ..3]) + Tensor::<T, _>::eye(3).roll(1, 1) * 16
}

/// Weighs each element of the op's result differently.
pub fn loss<T: Float, B: Backend>(name: &str, a: &X<T, B>, b: &X<T, B>) -> Tensor<T, (), B> {
    let result = apply(name, a, b).flatten();
    let weights = Tensor::from_fn([result.len()], |[k]| (k as f64 + 1.0).cos()).cast::<T>();
    (result * weights).sum()
}

pub fn gradient<T: Float, B: Backend>(name: &str, inputs: &(X<T, B>, X<T, B>)) -> (X<T, B>, X<T, B>) {
    value_and_grad(inputs, |(a, b)| loss(name, a, b)).1
}
