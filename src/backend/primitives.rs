//! The few operations that a backend implements. Every other op is composed from them.

use std::any::Any;
use std::fmt::Debug;

use super::custom::Backward;
use super::descent::Descent;
use super::{
    Array, Cpu, FusedOp, Lookup, Outputs, Packed, PackedProduct, Program, ReduceOp, Scaling, ScanOp,
    SortOrder, Triangle, UnaryOp, statistics,
};
use crate::dtype::{BinaryOp, Comparison, DType};
use crate::error::Result;
use crate::storage::{AxisSet, Footprint, Layout, Span, View};

/// A backend's primitives. Users cannot name this trait, so it seals `Backend`.
///
/// The callers in `ops` have checked dtypes, shapes and axes; a primitive fails only on what depends on
/// values (an index, an integer divisor) or on resources. Operands may have any strides, and may be empty.
/// A result is contiguous, unless it is a view or an operand handed back. An operand passed by value may
/// become the result if nothing else shares its buffer.
pub trait Primitives: Clone + Debug + Send + Sync + Unpin + Sized + 'static {
    /// A shared handle to elements.
    #[doc(hidden)]
    type Buffer: Clone + Send + Sync + Unpin + 'static;

    /// The backend's one value if it is `Cpu`, whose small tensors live inline and have no buffer.
    #[doc(hidden)]
    const HOST: Option<&'static Self> = None;

    #[doc(hidden)]
    fn owner(buffer: &Self::Buffer) -> &Self;

    #[doc(hidden)]
    fn footprint(buffer: &Self::Buffer, dtype: DType) -> Footprint<'_>;

    #[doc(hidden)]
    fn upload(backend: &Self, x: Array<Cpu>) -> Result<Array<Self>>;

    /// Reads several arrays with one wait.
    #[doc(hidden)]
    fn download(arrays: Vec<Array<Self>>) -> Result<Vec<Array<Cpu>>>;

    /// Brings an array here from any backend.
    #[doc(hidden)]
    fn receive<From: Primitives>(backend: &Self, x: &Array<From>) -> Result<Array<Self>> {
        match (x as &dyn Any).downcast_ref::<Array<Self>>() {
            Some(here) => Ok(here.clone()),
            None => From::send(x, backend),
        }
    }

    /// Moves an array that has been received to the very device of `backend`. Only `to` does this; ops refuse
    /// operands on two devices.
    #[doc(hidden)]
    fn relocate(x: Array<Self>, _backend: &Self) -> Result<Array<Self>> {
        Ok(x)
    }

    /// How many gradient backends this one is made of.
    #[doc(hidden)]
    const NESTING: usize = 0;

    /// Moves an array to another backend, of no greater `NESTING`.
    #[doc(hidden)]
    fn send<To: Primitives>(x: &Array<Self>, backend: &To) -> Result<Array<To>> {
        To::upload(backend, x.to_cpu()?)
    }

    #[doc(hidden)]
    fn view(x: Array<Self>, view: View<'_>) -> Array<Self> {
        Array { layout: x.layout.view(view), ..x }
    }

    /// The axes along which `x` only repeats itself, so that its first position stands for all, in gradients too.
    #[doc(hidden)]
    fn repeated_axes(x: &Array<Self>) -> AxisSet {
        x.layout.repeated_axes()
    }

    /// The same values, cut off from any gradient.
    #[doc(hidden)]
    fn detach(x: Array<Self>) -> Array<Self> {
        x
    }

    /// Makes `outputs`, which were computed from detached `inputs`, depend on those inputs as `backward` says. All are of real
    /// or complex floats.
    #[doc(hidden)]
    fn attach(
        _inputs: Vec<Array<Self>>,
        outputs: Vec<Array<Self>>,
        _backward: Backward<Self>,
    ) -> Result<Vec<Array<Self>>> {
        Ok(outputs)
    }

    /// A contiguous copy in a buffer of its own.
    #[doc(hidden)]
    fn copy(x: &Array<Self>) -> Result<Array<Self>>;

    /// Writes `value`, of the region's shape and the same dtype, after copying `target` unless it is
    /// contiguous and the only user of its buffer. A failure leaves `target`'s values as they were.
    #[doc(hidden)]
    fn assign(target: &mut Array<Self>, region: &[Span], value: &Array<Self>) -> Result<()>;

    /// Converts to another dtype, as `dtype::convert` does.
    #[doc(hidden)]
    fn cast(x: &Array<Self>, dtype: DType) -> Result<Array<Self>>;

    #[doc(hidden)]
    fn unary(op: UnaryOp, x: Array<Self>) -> Result<Array<Self>>;

    /// The operands have one dtype and one shape.
    #[doc(hidden)]
    fn binary(op: BinaryOp, a: Array<Self>, b: Array<Self>) -> Result<Array<Self>>;

    /// `binary` on operands that broadcast, after converting them to `dtype`.
    #[doc(hidden)]
    fn binary_as(op: BinaryOp, dtype: DType, a: Array<Self>, b: Array<Self>) -> Result<Array<Self>> {
        a.cast(dtype)?.binary(op, b.cast(dtype)?)
    }

    /// `binary` into its left operand, which a failure leaves as it was. On the CPU, `b` may have another dtype.
    #[doc(hidden)]
    fn binary_assign(op: BinaryOp, a: &mut Array<Self>, b: Array<Self>) -> Result<()> {
        *a = Self::binary(op, a.clone(), b)?;
        Ok(())
    }

    /// `binary` into a region of `target`, as `assign` writes. On the CPU, `value` may have another dtype.
    #[doc(hidden)]
    fn binary_assign_at(
        op: BinaryOp,
        target: &mut Array<Self>,
        region: &[Span],
        value: Array<Self>,
    ) -> Result<()> {
        let results = Self::binary(op, target.clone().slice(region), value)?;
        Self::assign(target, region, &results)
    }

    /// Scales half precision in `f32`, and rounds once. A failure leaves `x` as it was.
    #[doc(hidden)]
    fn scale(scaling: Scaling, x: &mut Array<Self>) -> Result<()> {
        let number = x.constant(Array::from_element(scaling.number))?;
        let [a, b] = scaling.operands(x.clone().cast(DType::F32)?, number);
        *x = a.binary(scaling.op, b)?.cast(x.dtype)?;
        Ok(())
    }

    /// The operands have one dtype and one shape.
    #[doc(hidden)]
    fn compare(op: Comparison, a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>>;

    /// `compare` on operands that broadcast, after converting them to `dtype`.
    #[doc(hidden)]
    fn compare_as(op: Comparison, dtype: DType, a: Array<Self>, b: Array<Self>) -> Result<Array<Self>> {
        a.cast(dtype)?.compare(op, b.cast(dtype)?)
    }

    /// `a` where the `bool` mask is true, else `b`. All three have one shape, and the last two one dtype.
    #[doc(hidden)]
    fn select(mask: &Array<Self>, a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>>;

    /// Leaves the reduced axes in place, at length 1, in the dtype `op.output(x.dtype)`.
    #[doc(hidden)]
    fn reduce(op: ReduceOp, x: &Array<Self>, axes: AxisSet) -> Result<Array<Self>>;

    /// Running totals of a dtype that is its own `accumulator`. The CPU takes any number, and keeps half precision.
    #[doc(hidden)]
    fn scan(op: ScanOp, x: &Array<Self>, axis: usize) -> Result<Array<Self>>;

    /// `result[.., i, ..] = x[.., indices[.., i, ..], ..]`. The indices are `i64`, negative from the end, or on the
    /// CPU any integers, and have the shape of `x` but for `axis`; a lookup of whole rows arrives with them broadcast.
    #[doc(hidden)]
    fn gather(x: &Array<Self>, axis: usize, indices: &Array<Self>) -> Result<Array<Self>>;

    /// The transpose of `gather`: `target[.., indices[.., i, ..], ..] += values[.., i, ..]`, in order of `i`.
    #[doc(hidden)]
    fn scatter_add(
        target: Array<Self>,
        axis: usize,
        indices: &Array<Self>,
        values: &Array<Self>,
    ) -> Result<Array<Self>> {
        let (whole, lookup) =
            (Layout::row_major(target.dims(), 0), Lookup { axis, indices: indices.clone() });
        Self::add_at(target, &whole, Some(&lookup), values)
    }

    /// Adds `values` to a [region](View::Region) of `target`, or as `scatter_add` does to the positions in that
    /// region that `lookup` gives. The region may overlap itself, as windows do. The cost is that of `values` alone
    /// if `target` is contiguous, the only user of its buffer, and not of half precision.
    #[doc(hidden)]
    fn add_at(
        target: Array<Self>,
        region: &Layout,
        lookup: Option<&Lookup<Self>>,
        values: &Array<Self>,
    ) -> Result<Array<Self>>;

    /// The first `keep` of the `i64` positions that put each lane along `axis` in order.
    #[doc(hidden)]
    fn argsort(x: &Array<Self>, axis: usize, order: SortOrder, keep: usize) -> Result<Array<Self>>;

    /// The elements at the positions that `argsort` gives.
    #[doc(hidden)]
    fn sort(x: Array<Self>, axis: usize, order: SortOrder) -> Result<Array<Self>> {
        Self::gather(&x, axis, &Self::argsort(&x, axis, order, x.dims()[axis])?)
    }

    /// The quantile `q` of each lane along the last axis, which is left at length 1, in the dtype
    /// `Statistic::output(x.dtype)`. `x` is not empty.
    #[doc(hidden)]
    fn quantile(x: &Array<Self>, q: f64) -> Result<Array<Self>> {
        statistics::quantile(x, q)
    }

    /// `[.., m, k]` times `[.., k, n]`, with the same leading axes, which may be broadcast. They have one dtype, or one is in
    /// half precision and the other, as the result, in `f32` or `f64`. Half precision accumulates in `f32`; integers wrap.
    #[doc(hidden)]
    fn matmul(a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>>;

    /// Multiplies a matrix of real floats by a matrix that stays on the host. The result has the dtype of `x`.
    #[doc(hidden)]
    fn packed_matmul(x: &Array<Self>, weight: &Packed, product: PackedProduct) -> Result<Array<Self>>;

    /// Joins one or more arrays of one dtype, whose other axes agree.
    #[doc(hidden)]
    fn concat(parts: &[Array<Self>], axis: usize) -> Result<Array<Self>>;

    /// Joins `value`, which is not empty, to the end of `target` along `axis`, in amortised time if `target` is the only
    /// user of its buffer. A failure leaves `target` as it was.
    #[doc(hidden)]
    fn append(target: &mut Array<Self>, axis: usize, value: &Array<Self>) -> Result<()>;

    /// An array of `dims` with `x`, which is not empty, in `region`, and elsewhere the one element of `background`.
    #[doc(hidden)]
    fn pad(x: &Array<Self>, dims: &[usize], region: &[Span], background: Array<Self>) -> Result<Array<Self>> {
        let mut padded = Self::copy(&background.broadcast(dims)?)?;
        Self::assign(&mut padded, region, x).map(|()| padded)
    }

    /// Zeroes what lies outside a triangle of each matrix. `x` is not empty.
    #[doc(hidden)]
    fn triangle(x: &Array<Self>, triangle: Triangle) -> Result<Array<Self>> {
        x.masked_triangle(triangle)
    }

    /// Evaluates a whole elementwise expression, whose result has the shape `dims`. There is at least one
    /// input, and each has its own dtype and a shape that broadcasts to `dims`. An error names its op.
    #[doc(hidden)]
    fn fused(program: &Program, inputs: &[Array<Self>], _dims: &[usize]) -> Result<Array<Self>> {
        program.replay(inputs)
    }

    /// Takes an optimiser's step in place, after copying each of `weight` and `state` that is not contiguous or not the only user
    /// of its buffer. `gradient` has the dtype and shape of `weight`, which is not empty. A failure leaves all values as they were.
    #[doc(hidden)]
    fn descend(
        descent: &Descent,
        weight: &mut Array<Self>,
        gradient: &Array<Self>,
        state: &mut [Array<Self>],
    ) -> Result<()>;

    /// Runs an op that has a kernel of its own. Its variant describes the inputs and the outputs.
    #[doc(hidden)]
    fn fused_op(op: FusedOp, inputs: &[&Array<Self>]) -> Result<Outputs<Self>>;
}
