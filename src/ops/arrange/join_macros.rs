//! Joining any number of tensors of different types.

/// Joins any number of tensors along an axis that they have: `concatenate![axis, a, b, c]`.
///
/// The parts are borrowed, and may differ in dtype and in their length along the axis. The result has their common dtype,
/// and keeps all that the compiler knew of the other axes. The joined axis is the sum of the parts' if they are on the
/// [table of computed lengths](crate::manual::shapes#computed-lengths). If a length is named, generic or off the table, it
/// is `Dyn`.
///
/// [`Tensor::concat_all`](crate::Tensor::concat_all) takes a number of parts that is known only at run time.
///
/// # Panics
///
/// If another axis turns out to differ, or an axis given at run time is not there.
/// [`try_concatenate!`](crate::try_concatenate) returns that as an error.
///
/// # Examples
///
/// ```
/// use tenshape::{concatenate, prelude::*};
///
/// let v = tensor![1.0, 2.0, 3.0];
/// let extended: Tensor<f32, shape![5]> = concatenate![Axis::<0>, v.slice(s![..1]), v, tensor![0]];
/// assert_eq!(extended, tensor![1.0, 1.0, 2.0, 3.0, 0.0]);
///
/// fn twice<R: Dim>(x: &Tensor<f32, shape![R, 2]>) -> Tensor<f32, shape![Dyn, 2]> {
///     concatenate![Axis::<0>, x, x]
/// }
/// assert_eq!(twice(&tensor![[1.0, 2.0]]).dims(), [2, 2]);
/// ```
#[macro_export]
#[doc(alias("cat", "hstack", "vstack"))]
macro_rules! concatenate {
    ($axis:expr, $($part:expr),+ $(,)?) => {
        $crate::__private::parts::or_panic($crate::try_concatenate![$axis, $($part),+])
    };
}

/// As [`concatenate!`](crate::concatenate), but returns an error where that panics.
///
/// # Examples
///
/// ```
/// use tenshape::{prelude::*, try_concatenate};
///
/// let (a, b) = (Tensor::<f32, _>::ones([1, 2]), Tensor::<f32, _>::ones([1, 3]));
/// assert!(try_concatenate![0, a, b].is_err());
/// ```
#[macro_export]
macro_rules! try_concatenate {
    ($axis:expr, $first:expr $(, $part:expr)* $(,)?) => {
        match $crate::__private::parts::along($axis, &$first) {
            (axis, parts) => {
                #[allow(unused_imports)]
                use $crate::__private::parts::LeaveDyn as _;
                parts $(.join($crate::__private::parts::part(&$part)).__measure())*.concatenate(axis)
            }
        }
    };
}

/// Joins any number of tensors of one shape along a new axis, whose length is static: `stack![axis, a, b, c]`.
///
/// The parts are borrowed, and the result has their common dtype. `axis` is the new axis's position in the result.
///
/// [`Tensor::stack_all`](crate::Tensor::stack_all) takes a number of parts that is known only at run time.
///
/// # Panics
///
/// If the shapes turn out to differ, or a position given at run time is outside the result.
/// [`try_stack!`](crate::try_stack) returns that as an error.
///
/// # Examples
///
/// ```
/// use tenshape::{prelude::*, stack};
///
/// let x = Tensor::linspace(0.0f32, 3.0, 2);
/// let table: Tensor<f32, shape![Dyn, 3]> = stack![Axis::<1>, x, &x * 2, x.square()];
/// assert_eq!(table, tensor![[0.0, 0.0, 0.0], [3.0, 6.0, 9.0]]);
/// ```
#[macro_export]
#[doc(alias("column_stack", "dstack"))]
macro_rules! stack {
    ($axis:expr, $($part:expr),+ $(,)?) => {
        $crate::__private::parts::or_panic($crate::try_stack![$axis, $($part),+])
    };
}

/// As [`stack!`](crate::stack), but returns an error where that panics.
///
/// # Examples
///
/// ```
/// use tenshape::{prelude::*, try_stack};
///
/// let (a, b) = (Tensor::<f32, _>::ones([2]), Tensor::<f32, _>::ones([3]));
/// assert!(try_stack![0, a, b].is_err());
/// ```
#[macro_export]
macro_rules! try_stack {
    ($axis:expr, $first:expr $(, $part:expr)* $(,)?) => {
        $crate::__private::parts::layers(&$first)$(.join(&$part))*.stack($axis)
    };
}

/// Builds a matrix from rows of smaller matrices: `block![[&a, &b], [&c, &d]]`.
///
/// The blocks of a row have the same height, and the rows have the same width in all. Stacks of matrices are joined along
/// their last two axes, and their leading axes must be equal. Dtypes and lengths are as in
/// [`concatenate!`](crate::concatenate), so static blocks give a static matrix.
///
/// # Panics
///
/// If a length known only at run time turns out not to fit, or a `DynShape` has fewer than two axes.
/// [`try_block!`](crate::try_block) returns that as an error.
///
/// # Examples
///
/// ```
/// use tenshape::{block, prelude::*};
///
/// let (rotation, shift) = (tensor![[0.0, -1.0], [1.0, 0.0]], tensor![[5.0], [6.0]]);
/// let pose: Tensor<f32, shape![3, 3]> = block![[&rotation, &shift], [&tensor![[0, 0, 1]]]];
/// assert_eq!(pose, tensor![[0.0, -1.0, 5.0], [1.0, 0.0, 6.0], [0.0, 0.0, 1.0]]);
/// ```
#[macro_export]
#[doc(alias("bmat"))]
macro_rules! block {
    ($([$($block:expr),+ $(,)?]),+ $(,)?) => {
        $crate::__private::parts::or_panic($crate::try_block![$([$($block),+]),+])
    };
}

/// As [`block!`](crate::block), but returns an error where that panics.
///
/// # Examples
///
/// ```
/// use tenshape::{prelude::*, try_block};
///
/// let (a, b) = (Tensor::<f32, _>::eye(2), Tensor::<f32, _>::eye(3));
/// assert!(try_block![[&a, &b]].is_err());
/// ```
#[macro_export]
macro_rules! try_block {
    ([$corner:expr $(, $top:expr)* $(,)?] $(, [$first:expr $(, $block:expr)* $(,)?])* $(,)?) => {{
        #[allow(unused_imports)]
        use $crate::__private::parts::LeaveDyn as _;
        $crate::__private::parts::rows(
            $crate::__private::parts::row($crate::__private::parts::part(&$corner))
                $(.join($crate::__private::parts::part(&$top)).__measure())*
        )
        $(.join(
            $crate::__private::parts::row($crate::__private::parts::part(&$first))
                $(.join($crate::__private::parts::part(&$block)).__measure())*
        ).__measure())*
        .block()
    }};
}
