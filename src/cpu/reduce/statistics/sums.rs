//! The inner loops of the statistics. Each adds up two terms of every element, measured from its result's centre.

use crate::cpu::machine::isa::{dispatch, is_fallback};
use crate::cpu::machine::prefetch::prefetch_next_page;
use crate::cpu::reduce::kernels::Rows;
use crate::dtype::DType;
use crate::math::{self, Isa, Lane, Native, Register, Vector};
use crate::storage::Slice;

/// No register has more lanes.
const LANES: usize = 16;

/// What to add up.
#[derive(Clone, Copy)]
pub(super) enum Terms {
    /// `x * scale`, and nothing else.
    Values,
    /// The square of `x`, which is an `f32`, and nothing else.
    Squares,
    /// `x * scale - centre`, and its square.
    Deviations,
    /// One if `x` is the centre, which is the greatest element; and `exp(x - centre)` if it is not.
    Exponentials,
}

/// A centre for each result, and one scale for all. Only `f64` elements are ever scaled.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub(super) centres: &'a [f64],
    pub(super) scale: f64,
}

/// The running totals of the two terms, each with an entry for every centre.
pub(super) type Totals<'a> = [&'a mut [f64]; 2];

/// The kernels for some terms of one dtype. Both add to the totals.
pub(super) struct Sums {
    /// Takes one row for each centre, end to end.
    pub(super) rows: fn(Slice<'_>, Frame<'_>, Totals<'_>),
    /// Takes a column for each of the first centres.
    pub(super) columns: fn(Rows<'_>, Frame<'_>, Totals<'_>),
}

impl Sums {
    /// `f32` elements are added up in `f64`, in which their squares can neither overflow nor underflow.
    pub(super) fn new(terms: Terms, dtype: DType) -> Self {
        fn of<T: Lane, W: Lane, F: Formula>() -> Sums {
            Sums { rows: rows::<T, W, F>, columns: columns::<T, W, F> }
        }
        match (terms, dtype) {
            (Terms::Values, DType::F32) => of::<f32, f64, Values>(),
            (Terms::Values, _) => of::<f64, f64, Values>(),
            (Terms::Squares, _) => of::<f32, f64, Squares>(),
            (Terms::Deviations, DType::F32) => of::<f32, f64, Deviations>(),
            (Terms::Deviations, _) => of::<f64, f64, Deviations>(),
            (Terms::Exponentials, DType::F32) => of::<f32, f32, Exponentials>(),
            (Terms::Exponentials, _) => of::<f64, f64, Exponentials>(),
        }
    }
}

/// A variant of [`Terms`] as a type.
trait Formula {
    /// How many of the two terms are used.
    const TERMS: usize = 2;
    /// Whether the terms take less time than finding the elements does.
    const IS_LIGHT: bool = true;

    fn terms<V: Vector>(x: V, centre: V, scale: V) -> [V; 2];

    #[inline(always)]
    fn add_to<V: Vector>(sums: [V; 2], x: V, centre: V, scale: V) -> [V; 2] {
        add(sums, Self::terms(x, centre, scale))
    }
}

struct Values;
struct Squares;
struct Deviations;
struct Exponentials;

impl Formula for Values {
    const TERMS: usize = 1;

    #[inline(always)]
    fn terms<V: Vector>(x: V, _: V, scale: V) -> [V; 2] {
        [x * scale, x]
    }
}

impl Formula for Squares {
    const TERMS: usize = 1;

    #[inline(always)]
    fn terms<V: Vector>(x: V, _: V, _: V) -> [V; 2] {
        [x * x, x]
    }

    #[inline(always)]
    fn add_to<V: Vector>([sum, unused]: [V; 2], x: V, _: V, _: V) -> [V; 2] {
        [x.mul_add(x, sum), unused]
    }
}

impl Formula for Deviations {
    #[inline(always)]
    fn terms<V: Vector>(x: V, centre: V, scale: V) -> [V; 2] {
        let deviation = x.mul_add(scale, -centre);
        [deviation, deviation * deviation]
    }
}

impl Formula for Exponentials {
    const IS_LIGHT: bool = false;

    #[inline(always)]
    fn terms<V: Vector>(x: V, centre: V, _: V) -> [V; 2] {
        let is_less = x.lt(centre);
        [x.constant(1.0).only(!is_less), math::exp(x - centre).only(is_less)]
    }
}

/// Converts up to a register's worth of elements. The other lanes are zero.
#[inline(always)]
fn load<T: Lane, W: Lane, I: Isa>(isa: I, elements: &[T]) -> Native<W, I> {
    let lanes = &mut [W::default(); LANES][..Native::<W, I>::LEN];
    for k in 0..lanes.len().min(elements.len()) {
        lanes[k] = W::narrow(elements[k].widen());
    }
    Vector::load(isa, lanes)
}

#[inline(always)]
fn add<V: Vector>([a, b]: [V; 2], [c, d]: [V; 2]) -> [V; 2] {
    [a + c, b + d]
}

fn rows<T: Lane, W: Lane, F: Formula>(x: Slice<'_>, frame: Frame<'_>, mut totals: Totals<'_>) {
    let rows = x.get::<T>().chunks_exact(x.len() / frame.centres.len());
    dispatch!(isa => {
        for (index, (row, &centre)) in rows.zip(frame.centres).enumerate() {
            let sums = row_sums::<T, W, F, _>(isa, row, centre, frame.scale);
            for term in 0..F::TERMS {
                totals[term][index] += sums[term].total().widen();
            }
        }
    });
}

#[inline(always)]
fn row_sums<T: Lane, W: Lane, F: Formula, I: Isa>(
    isa: I,
    row: &[T],
    centre: f64,
    scale: f64,
) -> [Native<W, I>; 2] {
    let lanes = Native::<W, I>::LEN;
    // Adding `-0.0` changes nothing, not even a zero's sign.
    let zero = Native::<W, I>::filled(isa, W::narrow(-0.0));
    let (centre, scale) = (zero.constant(centre), zero.constant(if T::DOUBLE { scale } else { 1.0 }));
    let (body, tail) = row.split_at(row.len() / lanes * lanes);
    let mut sums = [zero; 2];
    if !tail.is_empty() {
        let (last, is_element) = match row.len().checked_sub(lanes) {
            Some(start) => (
                load::<T, W, I>(isa, &row[start..][..lanes]),
                !zero.positions().below((lanes - tail.len()) as f64),
            ),
            None => (load::<T, W, I>(isa, tail), zero.positions().below(tail.len() as f64)),
        };
        let [first, second] = F::terms(last, centre, scale);
        sums = [first.when(is_element, zero), second.when(is_element, zero)];
    }
    for run in body.chunks(64 * lanes) {
        // Each chain hides the latency of the others.
        let ([mut a, mut b, mut c, mut d], blocks) = ([[zero; 2]; 4], run.chunks_exact(4 * lanes));
        for register in blocks.remainder().chunks_exact(lanes) {
            d = F::add_to(d, load::<T, W, I>(isa, register), centre, scale);
        }
        for block in blocks {
            if !F::IS_LIGHT {
                prefetch_next_page(block.as_ptr(), block.len());
            }
            a = F::add_to(a, load::<T, W, I>(isa, &block[..lanes]), centre, scale);
            b = F::add_to(b, load::<T, W, I>(isa, &block[lanes..2 * lanes]), centre, scale);
            c = F::add_to(c, load::<T, W, I>(isa, &block[2 * lanes..3 * lanes]), centre, scale);
            d = F::add_to(d, load::<T, W, I>(isa, &block[3 * lanes..]), centre, scale);
        }
        sums = add(sums, add(add(a, b), add(c, d)));
    }
    sums
}

fn columns<T: Lane, W: Lane, F: Formula>(x: Rows<'_>, frame: Frame<'_>, mut totals: Totals<'_>) {
    /// So many rows are read side by side: few enough for the processor to prefetch each.
    const BAND: usize = 12;

    #[inline(always)]
    fn on<T: Lane, W: Lane, F: Formula, I: Isa>(
        isa: I,
        x: Rows<'_>,
        frame: Frame<'_>,
        totals: &mut Totals<'_>,
    ) {
        let lanes = Native::<W, I>::LEN;
        let whole = x.width / lanes * lanes;
        for first in (0..x.count).step_by(BAND) {
            let band = Band {
                values: &x.values.get::<T>()[first * x.stride..],
                count: BAND.min(x.count - first),
                x,
            };
            let mut column = 0;
            while const { F::IS_LIGHT && !is_fallback::<I>() } && column + 4 * lanes <= whole {
                band.add::<4, W, F, I>(isa, column, lanes, frame, totals);
                column += 4 * lanes;
            }
            while column < whole {
                band.add::<1, W, F, I>(isa, column, lanes, frame, totals);
                column += lanes;
            }
            if whole < x.width {
                band.add::<1, W, F, I>(isa, whole, x.width - whole, frame, totals);
            }
        }
    }
    dispatch!(isa => on::<T, W, F, _>(isa, x, frame, &mut totals));
}

/// The `count` rows of `x` from the one at which `values` starts.
struct Band<'a, T> {
    values: &'a [T],
    count: usize,
    x: Rows<'a>,
}

impl<T: Lane> Band<'_, T> {
    /// Adds `N` times `width` columns, which fit one register, to their totals.
    #[inline(always)]
    fn add<const N: usize, W: Lane, F: Formula, I: Isa>(
        &self,
        isa: I,
        column: usize,
        width: usize,
        frame: Frame<'_>,
        totals: &mut Totals<'_>,
    ) {
        let zero = Native::<W, I>::filled(isa, W::narrow(-0.0));
        let (scale, mut centres, mut sums) =
            (zero.constant(if T::DOUBLE { frame.scale } else { 1.0 }), [zero; N], [[zero; 2]; N]);
        for (k, centre) in centres.iter_mut().enumerate() {
            *centre = load::<f64, W, I>(isa, &frame.centres[column + k * width..][..width]);
        }
        for row in 0..self.count {
            let elements = &self.values[row * self.x.stride + column..][..N * width];
            for k in 0..N {
                sums[k] = F::add_to(
                    sums[k],
                    load::<T, W, I>(isa, &elements[k * width..][..width]),
                    centres[k],
                    scale,
                );
            }
        }
        for term in 0..F::TERMS {
            for k in 0..N {
                let (lanes, totals) = (
                    &mut [W::default(); LANES][..Native::<W, I>::LEN],
                    &mut totals[term][column + k * width..][..width],
                );
                sums[k][term].store(lanes);
                for lane in 0..width.min(lanes.len()) {
                    totals[lane] += lanes[lane].widen();
                }
            }
        }
    }
}
