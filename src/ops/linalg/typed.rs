//! From tensors to a kernel and back: on the stack if every shape is static and small, and otherwise by way of arrays.

use super::arrays;
use crate::backend::linalg::Sizes;
use crate::backend::{Array, Backend, JoinBackend};
use crate::cpu::linalg::factor::kernels::{Job, Kernel};
use crate::cpu::linalg::factor::{Number, Unblocked};
use crate::dtype::{DType, Element, convert};
use crate::error::Result;
use crate::shape::Shape;
use crate::storage::Stack;
use crate::tensor::Tensor;

/// An operand or a result of a kernel, or `()` in the place of one that it lacks.
pub(super) trait Slot: Sized {
    const DTYPE: DType;
    /// The element count, if the shape is static and small and the backend is the CPU.
    const LEN: Option<usize>;

    /// The row-major elements, which are copied to `room` unless they lie that way.
    fn read<'a, W: Element>(&'a self, room: &'a mut Stack<W>) -> &'a [W];
    fn from_elements<W: Element>(elements: &[W]) -> Result<Self>;
    /// Its array, on the backend of `beside`.
    fn to_array<C: Backend>(&self, beside: &Array<C>) -> Result<Option<Array<C>>>;
    fn from_array<C: Backend>(array: Option<Array<C>>) -> Result<Self>;
}

impl Slot for () {
    const DTYPE: DType = DType::Bool;
    const LEN: Option<usize> = Some(0);

    #[inline(always)]
    fn read<'a, W: Element>(&'a self, _: &'a mut Stack<W>) -> &'a [W] {
        &[]
    }

    #[inline(always)]
    fn from_elements<W: Element>(_: &[W]) -> Result<Self> {
        Ok(())
    }

    fn to_array<C: Backend>(&self, _: &Array<C>) -> Result<Option<Array<C>>> {
        Ok(None)
    }

    fn from_array<C: Backend>(_: Option<Array<C>>) -> Result<Self> {
        Ok(())
    }
}

impl<T: Element, S: Shape, B: Backend> Slot for Tensor<T, S, B> {
    const DTYPE: DType = T::DTYPE;
    const LEN: Option<usize> = if Self::FIXED { S::COUNT } else { None };

    #[inline(always)]
    fn read<'a, W: Element>(&'a self, room: &'a mut Stack<W>) -> &'a [W] {
        self.row_major_as(room)
    }

    #[inline(always)]
    fn from_elements<W: Element>(elements: &[W]) -> Result<Self> {
        Self::try_fixed_from_fn(
            #[inline(always)]
            |position| convert(&elements[position]),
        )
    }

    fn to_array<C: Backend>(&self, beside: &Array<C>) -> Result<Option<Array<C>>> {
        C::receive(beside.backend(), &self.array()).map(Some)
    }

    fn from_array<C: Backend>(array: Option<Array<C>>) -> Result<Self> {
        let array = array.and_then(Array::downcast).expect("the op has this result, on this backend");
        S::PATTERN.check(array.dims())?;
        Self::typed(arrays::narrowed(array, T::DTYPE)?)
    }
}

/// The matrices in a static shape of rank 2 or more, and their rows and columns. Any other shape has none.
pub(super) const fn matrices(dims: &[usize]) -> (usize, [usize; 2]) {
    let Some((mut batch, matrix)) = dims.split_last_chunk() else { return (0, [0; 2]) };
    let mut count = 1usize;
    while let [len, rest @ ..] = batch {
        (count, batch) = (count.saturating_mul(*len), rest);
    }
    (count, *matrix)
}

const fn are_known(mut lens: &[Option<usize>]) -> bool {
    while let [Some(_), rest @ ..] = lens {
        lens = rest;
    }
    lens.is_empty()
}

/// Runs `body` with `W` as the type of a constant dtype, and compiles it for no other.
macro_rules! in_dtype {
    ($dtype:expr, $W:ident => $body:expr) => {
        in_dtype!($dtype, $W => $body; F32 f32, F64 f64, C64 num_complex::Complex<f32>, C128 num_complex::Complex<f64>)
    };
    ($dtype:expr, $W:ident => $body:expr; $($variant:ident $type:ty),+) => {
        $(if const { matches!($dtype, DType::$variant) } {
            type $W = $type;
            $body
        } else)+ {
            unreachable!("kernels run in single or double precision")
        }
    };
}
#[cfg(feature = "linalg")]
pub(super) use in_dtype;

/// The most elements of a matrix whose kernel is compiled for its own lengths. Larger ones gain little by that.
const MOST_SPECIALISED: usize = 64;

/// A kernel on one matrix of any size. All shapes share it.
#[inline(never)]
fn shared<W: Number>(kernel: impl Kernel, job: Job<'_, W>, position: usize, batch: &[usize]) -> Result<()> {
    kernel.run(Unblocked::SINGLE, job)?.check(position, batch)
}

/// The general algorithm of a kernel, for a matrix of the shape `S`. `job` cuts the slices to their constant lengths.
#[inline(never)]
fn specialised<W: Number, S: Shape, K: Kernel>(
    kernel: K,
    job: impl for<'a> Fn([&'a [W]; 3], [&'a mut [W]; 3]) -> Job<'a, W>,
    (a, b, c): (&[W], &[W], &[W]),
    p: &mut [W],
    q: &mut [W],
    r: &mut [W],
    position: usize,
) -> Result<()> {
    kernel
        .in_general(Unblocked::SINGLE, job([a, b, c], [p, q, r]))?
        .check(position, const { batch_of(S::DIMS) })
}

const fn batch_of(dims: &[usize]) -> &[usize] {
    dims.split_at(dims.len().saturating_sub(2)).0
}

/// The columns of a right-hand side.
const fn width_of(dims: &[usize]) -> usize {
    if let [.., _, columns] = dims { *columns } else { dims.len() }
}

/// The elements that an operand or a result has for each matrix in the shape `S`.
const fn share<X: Slot, S: Shape>() -> usize {
    match (X::LEN, matrices(S::DIMS).0) {
        (Some(len), count @ 1..) => len / count,
        _ => 0,
    }
}

/// Runs a kernel on each matrix of `a`. `b`, of the shape `Z`, has as many matrices, or one for all.
#[cfg_attr(not(debug_assertions), inline(always))]
fn on_stack<W: Number, S: Shape, Z: Shape, X: Slot, P: Slot, Q: Slot, R: Slot>(
    kernel: impl Kernel,
    (a, b, c): (&Tensor<impl Element, S, impl Backend>, &impl Slot, &X),
) -> Result<(P, Q, R)> {
    let mut rooms = (Stack::new(), Stack::new(), Stack::new());
    let (a, b, c) = (a.read(&mut rooms.0), b.read(&mut rooms.1), c.read(&mut rooms.2));
    let (p, q, r) = (&mut Stack::<W>::new(), &mut Stack::<W>::new(), &mut Stack::<W>::new());
    let (p, q, r) =
        (p.zeros(P::LEN.unwrap_or(0)), q.zeros(Q::LEN.unwrap_or(0)), r.zeros(R::LEN.unwrap_or(0)));
    for position in 0..const { matrices(S::DIMS).0 } {
        let Sizes { rows, columns, width } = const { sizes::<S, Z>() };
        let (a, c) = (&a[position * rows * columns..], &c[position * const { share::<X, S>() }..]);
        let b = if b.len() == rows * width { b } else { &b[position * rows * width..] };
        let p = &mut p[position * const { share::<P, S>() }..];
        let q = &mut q[position * const { share::<Q, S>() }..];
        let r = &mut r[position * const { share::<R, S>() }..];
        if const { is_specialised(sizes::<S, Z>()) } {
            if const { sizes::<S, Z>().rows <= 4 } && kernel.by_formula(a, rows, p) == Some(true) {
                continue;
            }
            specialised::<W, S, _>(kernel, job::<W, S, Z, X, P, Q, R>, (a, b, c), p, q, r, position)?;
        } else if const { is_specialised(Sizes { width: 0, ..sizes::<S, Z>() }) } {
            let (b, p) = (&b[..rows * width], &mut p[..const { share::<P, S>() }]);
            specialised::<W, S, _>(kernel, job_of_any_width::<W, S, X>, (a, b, c), p, q, r, position)?;
        } else {
            let job = job::<W, S, Z, X, P, Q, R>([a, b, c], [p, q, r]);
            shared(kernel, job, position, const { batch_of(S::DIMS) })?;
        }
    }
    Ok((P::from_elements(p)?, Q::from_elements(q)?, R::from_elements(r)?))
}

const fn sizes<S: Shape, Z: Shape>() -> Sizes {
    let [rows, columns] = matrices(S::DIMS).1;
    Sizes { rows, columns, width: width_of(Z::DIMS) }
}

/// A program has few square shapes, but may have many others, and each copy of a kernel lengthens its build.
const fn is_specialised(Sizes { rows, columns, width }: Sizes) -> bool {
    let len = rows.saturating_mul(columns);
    if rows == columns && width <= 1 { len <= MOST_SPECIALISED } else { len <= 16 && width <= 4 }
}

/// The job of the matrix with which each slice starts.
#[inline(always)]
fn job<'a, W, S: Shape, Z: Shape, X: Slot, P: Slot, Q: Slot, R: Slot>(
    [a, b, c]: [&'a [W]; 3],
    [p, q, r]: [&'a mut [W]; 3],
) -> Job<'a, W> {
    let sizes @ Sizes { rows, columns, width } = const { sizes::<S, Z>() };
    let [of_c, of_p, of_q, of_r] =
        const { [share::<X, S>(), share::<P, S>(), share::<Q, S>(), share::<R, S>()] };
    Job {
        sizes,
        operands: [&a[..rows * columns], &b[..rows * width], &c[..of_c]],
        results: [&mut p[..of_p], &mut q[..of_q], &mut r[..of_r]],
    }
}

/// As [`job`], for a system whose right-hand side and solution have been cut already. Their width is not a constant, so
/// that one copy of the kernel serves them all.
#[inline(always)]
fn job_of_any_width<'a, W, S: Shape, X: Slot>(
    [a, b, c]: [&'a [W]; 3],
    results: [&'a mut [W]; 3],
) -> Job<'a, W> {
    let [rows, columns] = const { matrices(S::DIMS).1 };
    let width = b.len().checked_div(rows).or(results[0].len().checked_div(columns)).unwrap_or(0);
    let operands = [&a[..rows * columns], b, &c[..const { share::<X, S>() }]];
    Job { sizes: Sizes { rows, columns, width }, operands, results }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Runs a kernel of one operand.
    #[inline(always)]
    pub(super) fn factor<K: Kernel, P: Slot, Q: Slot, R: Slot>(&self, kernel: K) -> Result<(P, Q, R)> {
        if const { are_known(&[<Self as Slot>::LEN, P::LEN, Q::LEN, R::LEN]) } {
            return in_dtype!(Self::working::<K>(P::DTYPE), W => on_stack::<W, S, (), (), P, Q, R>(kernel, (self, &(), &())));
        }
        let mut results =
            arrays::factor(kernel.op(), self.array(), Self::working::<K>(P::DTYPE))?.into_iter();
        Ok((P::from_array(results.next())?, Q::from_array(results.next())?, R::from_array(results.next())?))
    }

    /// The dtype in which a kernel runs on this tensor, given that of its first result, which may be real.
    const fn working<K: Kernel>(result: DType) -> DType {
        K::PRECISION.of(if T::DTYPE.is_complex() { T::DTYPE } else { result })
    }

    #[inline(always)]
    pub(super) fn factor_one<P: Slot>(&self, kernel: impl Kernel) -> Result<P> {
        let (only, (), ()) = self.factor(kernel)?;
        Ok(only)
    }

    #[inline(always)]
    pub(super) fn factor_two<P: Slot, Q: Slot>(&self, kernel: impl Kernel) -> Result<(P, Q)> {
        let (first, second, ()) = self.factor(kernel)?;
        Ok((first, second))
    }

    /// Runs a kernel that solves for `b`.
    #[inline(always)]
    pub(super) fn solve_by<
        K: Kernel,
        V: Element,
        Z: Shape,
        D: Backend,
        X: Slot,
        F: Element,
        O: Shape,
        C: Backend,
    >(
        &self,
        kernel: K,
        b: &Tensor<V, Z, D>,
        order: &X,
    ) -> Result<Tensor<F, O, C>>
    where
        B: JoinBackend<D, Output = C>,
    {
        // On the stack, `b` is one matrix or has one for each of `a`'s.
        if const {
            are_known(&[<Self as Slot>::LEN, Tensor::<V, Z, D>::LEN, X::LEN, Tensor::<F, O, C>::LEN])
                && (Z::DIMS.len() == 1 || matrices(O::DIMS).0 == matrices(S::DIMS).0)
                && (Z::DIMS.len() == 1
                    || matrices(Z::DIMS).0 == 1
                    || matrices(Z::DIMS).0 == matrices(S::DIMS).0)
        } {
            let (x, (), ()) = in_dtype!(K::PRECISION.of(F::DTYPE), W => on_stack::<W, S, Z, X, _, _, _>(kernel, (self, b, order)))?;
            return Ok(x);
        }
        let operands = <B as JoinBackend<D>>::join(self.array(), b.array())?;
        let (order, patterns) = (order.to_array(&operands[0])?, [S::PATTERN, Z::PATTERN]);
        Slot::from_array(Some(arrays::solve(
            kernel.op(),
            operands,
            order,
            K::PRECISION.of(F::DTYPE),
            patterns,
        )?))
    }
}
