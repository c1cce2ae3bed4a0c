//! Our macros inside the user's own, and beside the user's names.
#![deny(warnings)]

use tenshape::prelude::*;

const N: usize = 1;

#[test]
fn an_expression_keeps_its_grouping() {
    macro_rules! check {
        ($a:expr) => {{
            axes!(Batch);
            let x = tensor![0, 1, 2, 3, 4, 5, 6, 7];
            assert_eq!(Tensor::<u8, _>::zeros(shape![$a * 2, $a, 5 - $a]).dims(), [4, 2, 3]);
            assert_eq!(Tensor::<u8, _>::zeros(shape![Batch = $a * 2, $a.pow(3)]).dims(), [4, 8]);
            assert_eq!(Tensor::<u8, _>::zeros(shape![[$a * 2, 0][0], usize::max($a * 2, 0)]).dims(), [4, 4]);
            assert_eq!(x.reshape(to![$a * 2, _]).dims(), [4, 2]);
            assert_eq!(x.slice(s![$a * 2]).item(), 4);
            assert_eq!(x.slice(s![5 - $a..$a * 3]), tensor![3, 4, 5]);
            assert_eq!(x.slice(s![..;$a * 2]), tensor![0, 4]);
            assert_eq!(rearrange!("(a b) -> a b", &x, a = $a * 2).dims(), [4, 2]);
            assert_eq!(tensor![($a * 2) as u8, $a as u8, vec![$a * 2][0] as u8], tensor![u8: 4, 2, 4]);
        }};
    }
    macro_rules! forward {
        ($a:expr) => {
            check!($a)
        };
    }
    let n: usize = 1;
    check!(n + 1);
    check!(N << 1);
    check!(N * 4 / 2);
    check!(if n == 1 { 2usize } else { 0 });
    forward!(N + n);
}

#[test]
fn an_operand_keeps_its_grouping() {
    macro_rules! doubled {
        ($a:expr) => {
            [
                einsum!("i->i", $a * 2),
                rearrange!("i -> i", $a * 2),
                try_einsum!("i,->i", $a, tensor![2].sum()).unwrap(),
            ]
        };
    }
    let x = tensor![1, 2];
    assert_eq!(doubled!(&x + 1), [tensor![4, 6], tensor![4, 6], tensor![4, 6]]);
}

#[test]
fn a_constant_expression_keeps_its_grouping() {
    macro_rules! check {
        ($a:expr) => {{
            let x: Tensor<u8, shape![{ $a * 2 }, Len<$a>]> = Tensor::zeros(shape![{ $a * 2 }, Len::<$a>]);
            assert_eq!(x.dims(), [4, 2]);
            assert_eq!(x.reshape(to![{ $a * 4 }]).slice(s![..{ $a * 3 }]).dims(), [6]);
            assert_eq!(tensor![0; $a * 2].dims(), [4]);
        }};
    }
    check!(N + 1);
    check!(3 - 1);
}

#[test]
fn literals_types_and_other_fragments_work() {
    macro_rules! check {
        ($l:literal, $count:literal, $t:ty, $axis:ty, $field:expr, $block:block, $range:expr, $pattern:literal) => {{
            let n = 1i32;
            assert_eq!(tensor![$l.abs(), $l, -$l, 1 - $l], tensor![2, -2, 2, 3]);
            assert_eq!(tensor![$t: $count; $count], tensor![u8: 3, 3, 3]);
            assert_eq!(tensor![(n as $t < 2), matches!(n, $l..=5)], tensor![true, true]);
            assert_eq!(tensor![$field(), <$t>::MAX, if n == 1 $block else { 0 }], tensor![u8: 7, 255, 9]);
            let x: Tensor<$t, shape![$axis, $count]> = Tensor::ones(shape![$axis = 2, $count]);
            assert_eq!(x.reshape(to![$axis, 1, $count]).slice(s![$l, .., $range]).dims(), [1, 2]);
            assert_eq!(x.slice(s![..$range.len() - 1, $l..]).dims(), [1, 2]);
            assert_eq!(einsum!($pattern, &x).item(), 6);
        }};
    }
    axes!(Batch);
    let holder = (|| 7u8,);
    check!(-2i32, 3, u8, Batch, holder.0, { 9 }, 1..3, "ij->");
}

#[test]
fn a_derive_keeps_the_grouping_of_its_fields() {
    macro_rules! layer {
        ($a:expr, $backend:ty, $inner:ty, $name:literal, $option:meta) => {
            #[derive(Tensors)]
            struct Layer<B, M>
            where
                $backend: Backend,
            {
                #[tensors(rename = $name)]
                weights: [Tensor<f32, (Len<{ $a * 2 }>, Len<{ $a }>), $backend>; $a * 2],
                inner: Option<$inner>,
                #[tensors($option)]
                rate: f32,
            }
        };
    }
    layer!(N + 1, B, M, "w", skip);
    let weights = std::array::from_fn(|_| Tensor::ones(shape![4, 2]));
    let layer =
        Layer::<Cpu, _> { weights, inner: Some(tensor![1.0]), rate: 0.5 }.map_tensors::<f32>(|t| t * 2.0);
    assert!(layer.tensors().iter().map(TensorRef::path).eq(["w.0", "w.1", "w.2", "w.3", "inner"]));
    assert_eq!((layer.weights[3].sum().item(), layer.rate), (16.0, 0.5));
}

#[test]
fn braces_and_parentheses_draw_no_warning() {
    axes!(Batch);
    const TWO: usize = 2;
    let (x, n) = (tensor![0, 1, 2, 3], 1usize);
    let head: Tensor<i32, shape![{ 2 }]> = x.slice(s![..{ TWO }]);
    assert_eq!(head, x.slice(s![..{ 2 }]));
    assert_eq!(x.slice(s![{ N }..(n + 3);{ TWO }]), tensor![1, 3]);
    assert_eq!(x.slice(s![{ TWO }]), x.slice(s![(n + 1)]));
    assert_eq!(x.reshape(to![Batch = { TWO }, (n + 1)]).dims(), [2, 2]);
    assert_eq!(rearrange!("(a b) -> a b", &x, a = (n + 1), b = { TWO }).dims(), [2, 2]);
    assert_eq!(tensor![0; { TWO }], tensor![(n - 1) as i32, 0]);
}

#[test]
fn axes_take_any_visibility_and_cfg() {
    mod inner {
        macro_rules! declare {
            ($($(#[$attribute:meta])* $visibility:vis $name:ident),+) => {
                tenshape::axes!($($(#[$attribute])* $visibility $name),+);
            };
        }
        declare!(Plain, pub(crate) Scoped, #[cfg(any())] Twice, #[cfg(all())] pub Twice);
        tenshape::axes!(
            #[cfg(any())]
            Absent,
            Present,
        );
    }
    use inner::{Plain, Present, Scoped, Twice};
    let x = Tensor::<u8, _>::zeros(shape![Plain = 1, Scoped = 2, Twice = 3, Present = 4]);
    assert_eq!([*x.dim(Plain), *x.dim(Scoped), *x.dim(Twice), *x.dim(Present)], [1, 2, 3, 4]);
}

#[expect(dead_code, non_upper_case_globals, non_camel_case_types)]
mod beside_the_users_names {
    use tenshape::prelude::*;

    macro_rules! blanket {
        ($($name:ident)+) => {
            trait Everything: Sized {
                $(fn $name(self) {})+
            }
            impl<T> Everything for T {}
        };
    }
    blanket!(
        check enter push push_all finish reaches less taken_from keep then beside compare with factors product divide
        refine equal after same broadcast extend split_first split_last and einsum rearrange visit rebuild child
        with_rank with_least_rank without_remainder
    );

    const cursor: () = ();
    const lengths: () = ();
    const probe: () = ();
    const cut0: () = ();
    struct str;

    axes!(Batch);

    #[derive(Tensors)]
    struct Model {
        weight: Tensor<i32, shape![2]>,
    }

    #[test]
    fn the_macros_call_their_own_methods() {
        type Byte = u8;
        let x = tensor![Byte: [1, 2, 200], [4, 5, 6]];
        let last: Tensor<u8, shape![1, 2]> = x.slice(s![1.., -2..3]);
        assert_eq!(last, tensor![u8: [5, 6]]);
        let named = Tensor::<u8, _>::ones(shape![Batch = 4, 3]);
        assert_eq!(named.slice(s![1.., -2..3]).dims(), [3, 2]);
        assert_eq!((x.reshape(to![3, 2]).len(), named.reshape(to![_, 2]).len()), (6, 12));
        assert_eq!(rearrange!("(a b) c -> (a c) b", &named, a = 2, c = 3).dims(), [6, 2]);
        assert_eq!(einsum!("...j,...j->", &named, &named).item(), 12);
        assert_eq!(Model { weight: tensor![1, 2] }.tensors().len(), 1);
    }
}
