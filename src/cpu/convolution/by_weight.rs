//! The gradient by the weight, whose sums run over the results of every image.

use std::ops::Range;

use super::band::{self, Bands, Rows};
use super::direct;
use super::phase::{Taps, taps, work};
use super::region::{self, Region, Regions};
use super::stage::{Lattice, Stage, Transfer};
use super::winograd::{self, Group, Winograd};
use crate::backend::convolution::{Convolution, ConvolutionOp};
use crate::backend::{Array, Cpu, ReduceOp};
use crate::cpu::linalg::block::BlockMut;
use crate::cpu::linalg::gemm::{Gemm, Plan, Workspace, part_len, pieces};
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::threads::{self, threads_for};
use crate::dtype::DType;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::{AxisSet, Slice, parts_mut};

/// A sum is split into at most this many parts, however many threads there are.
const PARTS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// Dot products with a band where it lies, for few channels.
    Direct,
    /// The matrix product, which packs the band's patches.
    Packed,
    Winograd,
}

pub(super) fn run<T: Lane>(
    of: &Convolution,
    x: &Array<Cpu>,
    y: &Array<Cpu>,
    dtype: DType,
) -> Result<Array<Cpu>> {
    let dims = of.result_dims(ConvolutionOp::ByWeight, [x.dims(), y.dims()]);
    let (axes, inputs, outputs) = (of.axes.map(Taps::forward), dims[1], dims[0] / of.groups);
    let whole = [x.dims()[0], axes[0].count, axes[1].count, axes[2].count];
    let job = |method| Job { x, y, axes, whole, groups: of.groups, inputs, outputs, method }.run::<T>();
    let quick =
        if !T::DOUBLE && dtype.is_float() && winograd::suits(&axes, whole, inputs, outputs, x.dims()[2]) {
            Some(Method::Winograd)
        } else {
            (outputs < 12 || inputs * taps(&axes) < 16).then_some(Method::Direct)
        };
    // These two methods would spread an infinity or NaN to taps that never meet it.
    let is_finite = |sums: &[T]| sums.iter().fold(true, |all, sum| all & sum.widen().is_finite());
    let sums = quick.map(job).transpose()?.filter(|sums| sums.as_slice().is_some_and(is_finite));
    let sums = sums.map_or_else(|| job(Method::Packed), Ok)?;
    let sums = sums.transpose().contiguous()?.reshape(&dims)?;
    if dtype.is_integer() { sums.cast(DType::I64)?.cast(dtype) } else { sums.cast(dtype) }
}

struct Job<'a> {
    x: &'a Array<Cpu>,
    y: &'a Array<Cpu>,
    axes: [Taps; 3],
    /// The lengths of the batch and of the spatial axes of `y`.
    whole: [usize; 4],
    groups: usize,
    inputs: usize,
    outputs: usize,
    method: Method,
}

/// What a thread keeps from one share to the next.
#[derive(Default)]
struct Memory {
    bands: Bands,
    gradients: Stage,
    winograd: Winograd,
}

impl Job<'_> {
    /// Gives a contiguous matrix for each group, with a row for each tap of each input and a column for each output.
    fn run<T: Lane>(&self) -> Result<Array<Cpu>> {
        let (&Self { groups, inputs, outputs, whole, .. }, taps) = (self, taps(&self.axes));
        let elements = self.x.len() + self.y.len();
        let cut = |channels, positions| {
            let positions =
                band::within_budget(&self.axes, whole, (channels, Rows::Padded), positions, elements);
            (channels, region::cut(whole, positions, 1))
        };
        // The input channels of a share, and the results of a region.
        let (channels, lens) = match self.method {
            Method::Winograd => {
                let positions = 32 * winograd::SIDE * winograd::SIDE;
                (part_len(inputs, winograd::BREADTH, 16), region::cut(whole, positions, winograd::SIDE))
            }
            Method::Packed => cut(part_len(inputs, (768 / taps).max(1), 1), 512),
            Method::Direct => cut(inputs.min(16), (16 << 10) / (outputs + 3).min(16)),
        };
        let regions = Regions { whole: whole.map(|len| 0..len), lens };
        let (len, shares) = (groups * inputs * taps * outputs, groups * inputs.div_ceil(channels));
        // The parts of the sums take no more memory than a quarter of the operands.
        let spare = elements / 4 / len;
        let part = regions.len().div_ceil(PARTS.div_ceil(shares).min(spare).max(1));
        let parts = regions.len().div_ceil(part);

        let dims = [parts, groups, inputs * taps, outputs];
        let mut sums =
            Array::build(T::DTYPE, &dims, |output| Ok(_ = output.writer::<T>().slots(parts * len)))?;
        let mut rest = sums.as_mut_slice::<T>().expect("the sums are new");
        let mut shares = Vec::with_capacity(parts * shares);
        for indices in pieces(0..regions.len(), part) {
            for group in 0..groups {
                for channels in pieces(group * inputs..(group + 1) * inputs, channels) {
                    let rows =
                        rest.split_off_mut(..channels.len() * taps * outputs).expect("the shares add up");
                    shares.push((indices.clone(), channels, rows));
                }
            }
        }
        let threads = threads_for(work::<T>(self.y.dims(), inputs * taps));
        let step = if threads > 1 { shares.len().div_ceil(2 * threads) } else { shares.len() };
        threads::try_for_each(shares.chunks_mut(step), threads, &|shares| {
            let memory = &mut Memory::default();
            Workspace::with(T::DTYPE, |workspace| {
                shares.iter_mut().try_for_each(|(indices, channels, sums)| {
                    self.sum(
                        indices.clone().map(|index| regions.get(index)),
                        channels,
                        sums,
                        memory,
                        workspace,
                    )
                })
            })
        })?;
        if parts > 1 { sums.reduce(ReduceOp::Sum, AxisSet::one(0)) } else { Ok(sums) }
    }

    /// Adds the terms of `regions` to the rows of some input `channels` of one group.
    fn sum<T: Lane>(
        &self,
        mut regions: impl Iterator<Item = Region> + Clone,
        channels: &Range<usize>,
        sums: &mut [T],
        memory: &mut Memory,
        workspace: &mut Workspace<'_>,
    ) -> Result<()> {
        let (first, columns) = (channels.start / self.inputs * self.outputs, self.outputs);
        let outputs = first..first + columns;
        if self.method == Method::Winograd {
            let group = Group { x: self.x, axes: &self.axes, channels: channels.clone() };
            return memory.winograd.by_weight(&group, regions, (self.y, outputs), workspace, parts_mut(sums));
        }
        regions.try_for_each(|region| {
            let band = memory.bands.load::<T>(
                self.x,
                (&self.axes, Rows::Padded),
                &region,
                channels.clone(),
                channels.len(),
            )?;
            let source = [&region[0], &outputs, &region[1], &region[2], &region[3]].map(Lattice::of);
            if self.method == Method::Direct {
                let ([image, plane, row, _], stride) =
                    (band.layout.pitches, band.layout.span().next_multiple_of(16));
                let transfer = Transfer { source, offset: 0, strides: [image, stride, plane, row, 1] };
                let gradients = memory.gradients.fill(self.y, &[transfer], columns * stride)?;
                direct::accumulate(&band, gradients, stride, sums);
                return Ok(());
            }
            let ([_, depth, height, width], results) = (band.layout.lens, band.layout.results());
            let strides =
                [depth * height * width * columns, 1, height * width * columns, width * columns, columns];
            let gradients = memory.gradients.fill::<T>(
                self.y,
                &[Transfer { source, offset: 0, strides }],
                results * columns,
            )?;
            let gradients = Matrix::row_major(Slice::new(gradients), results, columns);
            let product =
                Gemm { beta: T::narrow(1.0), ..Gemm::new(Plan::packed::<T>(results), &band, &gradients) };
            product.run(
                [0, 0],
                &mut BlockMut::new(sums, [band.offsets.len(), columns], columns),
                workspace,
                None,
            )
        })
    }
}
