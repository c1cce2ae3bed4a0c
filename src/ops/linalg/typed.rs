//! From tensors to a kernel and back: on the stack if every shape is static and small, and otherwise by way of arrays.

use super::arrays;
use crate::backend::linalg::Sizes;
use crate::backend::{Array, Backend, JoinBackend};
use crate::cpu::linalg::factor::kernels::{Job, Kernel};
use crate::cpu::linalg::factor::{MOST, Number, Unblocked};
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

    fn read<W: Element>(&self, into: &mut [W]);
    fn from_elements<W: Element>(elements: &[W]) -> Self;
    /// Its array, on the backend of `beside`.
    fn to_array<C: Backend>(&self, beside: &Array<C>) -> Result<Option<Array<C>>>;
    fn from_array<C: Backend>(array: Option<Array<C>>) -> Result<Self>;
}

impl Slot for () {
    const DTYPE: DType = DType::Bool;
    const LEN: Option<usize> = Some(0);

    #[inline(always)]
    fn read<W: Element>(&self, _: &mut [W]) {}

    #[inline(always)]
    fn from_elements<W: Element>(_: &[W]) {}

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
    fn read<W: Element>(&self, into: &mut [W]) {
        self.read_fixed(into);
    }

    #[inline(always)]
    fn from_elements<W: Element>(elements: &[W]) -> Self {
        Self::fixed_from_fn(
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

#[inline(always)]
pub(super) fn read<'a, W: Element + Copy, X: Slot>(room: &'a mut Stack<W, MOST>, x: &X) -> &'a [W] {
    let elements = room.filled(X::LEN.unwrap_or(0), W::default());
    x.read(elements);
    elements
}

/// Runs a kernel on each matrix of `a`. `b` has matrices of `width` columns: as many, or one for all.
#[inline(always)]
fn on_stack<W: Number, S: Shape, P: Slot, Q: Slot, R: Slot>(
    kernel: impl Kernel,
    width: usize,
    (a, b, c): (&Tensor<impl Element, S, impl Backend>, &impl Slot, &impl Slot),
) -> Result<(P, Q, R)> {
    let (count, [rows, columns]) = const { matrices(S::DIMS) };
    let mut rooms = (Stack::new(), Stack::new(), Stack::new());
    let (a, b, c) =
        (read::<W, _>(&mut rooms.0, a), read::<W, _>(&mut rooms.1, b), read::<W, _>(&mut rooms.2, c));
    let (mut p, mut q, mut r) = (Stack::<W, MOST>::new(), Stack::<W, MOST>::new(), Stack::<W, MOST>::new());
    let p = p.filled(P::LEN.unwrap_or(0), W::default());
    let q = q.filled(Q::LEN.unwrap_or(0), W::default());
    let r = r.filled(R::LEN.unwrap_or(0), W::default());
    for position in 0..count {
        let part = |len: usize| position * (len / count)..(position + 1) * (len / count);
        let b = if b.len() == rows * width { b } else { &b[part(b.len())] };
        let (of_p, of_q, of_r) = (part(p.len()), part(q.len()), part(r.len()));
        let job = Job {
            sizes: Sizes { rows, columns, width },
            operands: [&a[part(a.len())], b, &c[part(c.len())]],
            results: [&mut p[of_p], &mut q[of_q], &mut r[of_r]],
        };
        kernel.run(Unblocked::SINGLE, job)?.check(position, &S::DIMS[..S::DIMS.len() - 2])?;
    }
    Ok((P::from_elements(p), Q::from_elements(q), R::from_elements(r)))
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Runs a kernel of one operand.
    #[inline(always)]
    pub(super) fn factor<K: Kernel, P: Slot, Q: Slot, R: Slot>(&self, kernel: K) -> Result<(P, Q, R)> {
        if const { are_known(&[<Self as Slot>::LEN, P::LEN, Q::LEN, R::LEN]) } {
            return in_dtype!(Self::working::<K>(P::DTYPE), W => on_stack::<W, S, P, Q, R>(kernel, 0, (self, &(), &())));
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
    pub(super) fn solve_by<V: Element, Z: Shape, D: Backend, X: Slot, F: Element, O: Shape, C: Backend>(
        &self,
        kernel: impl Kernel,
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
            let width = const { if Z::DIMS.len() == 1 { 1 } else { matrices(Z::DIMS).1[1] } };
            let (x, (), ()) = in_dtype!(F::DTYPE.working(), W => on_stack::<W, S, _, _, _>(kernel, width, (self, b, order)))?;
            return Ok(x);
        }
        let operands = <B as JoinBackend<D>>::join(self.array(), b.array())?;
        let (order, patterns) = (order.to_array(&operands[0])?, [S::PATTERN, Z::PATTERN]);
        Slot::from_array(Some(arrays::solve(kernel.op(), operands, order, F::DTYPE.working(), patterns)?))
    }
}
