//! The checks that the closure of `window![..]` makes.
//!
//! Each returns the probe through an associated type of its bound. After a bound fails, rustc does not know the probe's type and
//! skips the other checks, so one mistake gives one error.

use std::marker::PhantomData;

use super::formula::{
    Ceil, Distance, Extent, Floor, Formula, Of, Positive, Product, Remainder, RoundedUp, Spread, Unknown,
    Value, Zero,
};
use super::operands::{AvgPool, Conv, ConvTranspose, Input, Kind, MaxPool, Weight};
use super::settings::Settings;
use crate::shape::{Dim, Dyn, SameDim};

/// The closure's argument: an op of the kind `K` along `N` axes, with an input of shape `S` and a weight of shape `Z`.
pub struct Probe<K, const N: usize, S, Z>(PhantomData<(K, S, Z)>);

impl<K, const N: usize, S, Z> Default for Probe<K, N, S, Z> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<K, const N: usize, S, Z> Clone for Probe<K, N, S, Z> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K, const N: usize, S, Z> Copy for Probe<K, N, S, Z> {}

/// The closure's result: the settings, and the shape that they give.
pub struct Plan<O>(pub(super) Settings, PhantomData<O>);

/// Declares the traits of checks, each with its message, its label and the types that pass.
macro_rules! rules {
    ($($Rule:ident $generics:tt $arguments:tt for $($passing:ty),*: $message:literal, $label:literal;)+) => {$(
        rules!(@trait $Rule $generics $message, $label);
        $(rules!(@impl $Rule $generics $arguments $passing);)*
    )+};
    (@trait $Rule:ident [$($generics:tt)*] $message:literal, $label:literal) => {
        #[diagnostic::on_unimplemented(message = $message, label = $label)]
        pub trait $Rule<$($generics)*> {
            type Passed<P>;
        }
    };
    (@impl $Rule:ident [$($generics:tt)*] [$($arguments:tt)*] $passing:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $Rule<$($arguments)*> for $passing {
            type Passed<P> = P;
        }
    };
}

rules! {
    TakesSize [] [] for MaxPool, AvgPool:
        "a convolution takes no `size`", "its window has the size of its weight";
    NeedsNoSize [] [] for Conv, ConvTranspose:
        "a pool needs a `size`", "add one, as in `window![size = 2]`";
    TakesOutputPad [] [] for ConvTranspose:
        "only a transposed convolution takes `output_pad`", "not a setting of this op";
    TakesGroups [] [] for Conv, ConvTranspose:
        "a pool takes no `groups`", "it treats each channel alone";
    TakesCeil [] [] for MaxPool, AvgPool:
        "only a pool takes `ceil`", "not a setting of this op";
    TakesExcludePad [] [] for AvgPool:
        "only an average pool takes `exclude_pad`", "not a setting of this op";
    Lists [const N: usize, const LEN: usize] [N, LEN] for :
        "the window of this op is {N}-d, but this setting is {LEN}-d", "give one number, or a list of {N}";
    TakesExcess [const PAD: u64, const STRIDE: u64] [PAD, STRIDE] for :
        "an `output_pad` of {PAD} is too large for a stride of {STRIDE}",
        "it must be less than the stride or the dilation";
    NotZero [] [] for Positive, Unknown:
        "a window's size, stride, dilation and groups cannot be 0", "a constant here is 0";
    Takes [C, Taken] [C, Taken] for :
        "the input has `{C}` channels, but the weight takes `{Taken}`",
        "a weight is `[outputs, inputs, ..]`, or `[inputs, outputs, ..]` in a transposed convolution";
    Divides [C, Groups] [C, Groups] for Zero, Unknown:
        "`{C}` channels do not divide into `{Groups}` groups", "`groups` must divide the input's and the result's channels";
    Fills [C, Taken, Groups] [C, Taken, Groups] for Zero, Unknown:
        "the input has `{C}` channels, but the weight takes `{Taken}` in each of `{Groups}` groups",
        "a weight is `[outputs, inputs / groups, ..]`";
    Fits [Length, Size] [Length, Size] for Positive, Unknown:
        "a window of size `{Size}`, as it is dilated, does not fit an axis of length `{Length}`",
        "the window, with its dilation, is larger than the padded input";
    Remains [Length, Size] [Length, Size] for Positive, Unknown:
        "the padding leaves nothing of a transposed convolution of size `{Size}` on an axis of length `{Length}`",
        "`pad` is cut from each end of the result";
}

#[diagnostic::do_not_recommend]
impl<K, const N: usize> Lists<N, N> for K {
    type Passed<P> = P;
}

#[diagnostic::do_not_recommend]
impl<K, C: SameDim<Taken, Output = Both>, Taken, Both: Known> Takes<C, Taken> for K {
    type Passed<P> = Both::Passed<P>;
}

/// Passes the probe on only once rustc knows this type, which it never does if the bound that gives it fails.
pub trait Known {
    type Passed<P>;
}

impl<D> Known for D {
    type Passed<P> = P;
}

/// Declares methods that check one bound each.
macro_rules! checks {
    ($($name:ident[$($generics:tt)*]($($argument:ty),*) where $checked:ty: $Rule:ident[$($parameter:tt)*];)+) => {$(
        #[tenshape_macros::bounds_at($name $name)]
        pub fn $name<$($generics)* Next: Default>(self $(, _: $argument)*) -> Next
        where
            $checked: $Rule<$($parameter)* Passed<Self> = Next>,
        {
            Next::default()
        }
    )+};
}

impl<K, const N: usize, S, Z> Probe<K, N, S, Z> {
    checks! {
        size[]() where K: TakesSize[];
        no_size[]() where K: NeedsNoSize[];
        output_pad[]() where K: TakesOutputPad[];
        groups[]() where K: TakesGroups[];
        ceil[]() where K: TakesCeil[];
        exclude_pad[]() where K: TakesExcludePad[];
        listed[const LEN: usize,]() where K: Lists[N, LEN,];
        excess_output_pad[const PAD: u64, const STRIDE: u64,]() where K: TakesExcess[PAD, STRIDE,];
        positive[D, Sign,](Value<D, Sign>) where Sign: NotZero[];
        input[]() where S: Input[N,];
        weight[]() where Z: Weight[N,];
    }

    pub fn number<D>(&self, _: D) -> Formula<Of<D>> {
        Formula(PhantomData)
    }
}

#[allow(clippy::type_complexity, reason = "the types are the formulas")]
impl<K: Kind, const N: usize, S: Input<N>, Z: Weight<N>> Probe<K, N, S, Z> {
    checks! {
        same_channels[]() where K: Takes[S::Channels, K::Pick<Z::Second, Z::First>,];
        same_grouped_channels[]() where K: Takes[S::Channels, K::Pick<Dyn, Z::First>,];
        divides[C, G, D, Sign,](C, G, Value<D, Sign>) where Sign: Divides[C, G,];
        fills_groups[G, D, Sign,](G, Value<D, Sign>) where Sign: Fills[S::Channels, Z::Second, G,];
    }

    /// Checks that an axis of the result is not empty.
    #[tenshape_macros::bounds_at(fits fits)]
    pub fn fits<L, Size, D, Sign, Half, Next: Default>(self, _: L, _: Size, _: Value<D, Sign>) -> Next
    where
        K::Pick<Sign, Unknown>: Fits<L, Size, Passed<Self> = Half>,
        K::Pick<Unknown, Sign>: Remains<L, Size, Passed<Half> = Next>,
    {
        Next::default()
    }

    pub fn input_channels(&self) -> S::Channels {
        Default::default()
    }

    pub fn weight_channels(&self) -> Z::First {
        Default::default()
    }

    pub fn group_channels(&self) -> Z::Second {
        Default::default()
    }

    pub fn lengths(&self) -> S::Lengths {
        Default::default()
    }

    pub fn sizes(&self) -> Z::Sizes {
        Default::default()
    }

    pub fn remainder<C, G>(&self, _: C, _: G) -> Formula<Remainder<Of<C>, Of<G>>> {
        Formula(PhantomData)
    }

    /// How far the input's channels are from those that all the groups take.
    pub fn surplus<G>(
        &self,
        _: G,
    ) -> Formula<K::Pick<Distance<Of<S::Channels>, Product<Of<Z::Second>, Of<G>>>, Dyn>> {
        Formula(PhantomData)
    }

    pub fn all_groups<G>(&self, _: G) -> Formula<Product<Of<Z::Second>, Of<G>>> {
        Formula(PhantomData)
    }

    pub fn channels(&self) -> K::Channels<S::Channels, Z::First, Z::Second> {
        Default::default()
    }

    /// Takes the channels of all the groups together.
    pub fn grouped_channels<D: Dim>(&self, _: D) -> K::Channels<S::Channels, Z::First, D> {
        Default::default()
    }

    /// Takes the input's length, the size, the stride, the dilation, the padding and the output padding.
    pub fn slide<L, Size, T, D, B, A, Extra>(
        &self,
        _: L,
        _: Size,
        _: T,
        _: D,
        _: (B, A),
        _: Extra,
    ) -> Formula<K::Pick<Floor<L, Extent<Size, D>, T, B, A>, Spread<L, Extent<Size, D>, T, B, A, Extra>>>
    {
        Formula(PhantomData)
    }

    pub fn slide_ceil<L, Size, T, D, B, A>(
        &self,
        _: L,
        _: Size,
        _: T,
        _: D,
        _: (B, A),
    ) -> Formula<Ceil<L, Extent<Size, D>, T, B, A>> {
        Formula(PhantomData)
    }

    /// Takes the input's length and the stride.
    pub fn same<L, T>(&self, _: L, _: T) -> Formula<K::Pick<RoundedUp<Of<L>, T>, Product<Of<L>, Of<T>>>> {
        Formula(PhantomData)
    }

    pub fn finish<C: Dim, D: Dim, H: Dim, W: Dim>(
        self,
        _: C,
        _: (D, H, W),
        settings: Settings,
    ) -> Plan<S::With<C, D, H, W>> {
        Plan(settings, PhantomData)
    }
}
