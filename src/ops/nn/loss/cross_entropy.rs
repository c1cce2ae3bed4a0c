//! The cross-entropy of logits and integer labels.

use std::fmt;
use std::marker::PhantomData;

use smallvec::SmallVec;

use crate::backend::cross_entropy::{CrossEntropyOp, bad_label};
use crate::backend::{Array, Backend, Cpu, FusedOp, JoinBackend, Term};
use crate::dtype::{DType, Element, Float, Integer, Real, Scalar, convert};
use crate::error::{Result, ensure, fallible};
use crate::ops::indexing::gather::{as_i64, take};
use crate::shape::{AxisOf, Dyn, LastAxis, SameShape, Shape};
use crate::storage::AxisSet;
use crate::tensor::Tensor;

/// The options of [`cross_entropy_with`](Tensor::cross_entropy_with) and
/// [`cross_entropy_each`](Tensor::cross_entropy_each). `W` is the shape of the class weights.
///
/// # Examples
///
/// ```
/// use tenshape::{CrossEntropy, prelude::*};
///
/// let (logits, labels) = (tensor![[2.0, 0.0, -1.0], [9.0, 1.0, 4.0]], tensor![0, 2]);
/// let options = CrossEntropy::new().ignore(2).smoothing(0.1);
/// assert_close!(logits.cross_entropy_with(&labels, &options), Tensor::scalar(0.336513f32));
/// ```
#[derive(Clone)]
#[doc(alias = "CrossEntropyLoss")]
pub struct CrossEntropy<W = (Dyn,)> {
    settings: Settings,
    shape: PhantomData<W>,
}

#[derive(Clone)]
struct Settings {
    ignored: i64,
    smoothing: f64,
    weights: Option<Array<Cpu>>,
}

impl CrossEntropy {
    /// Returns PyTorch's defaults: the label -100 is ignored, and there are no class weights and no smoothing.
    #[must_use]
    pub const fn new() -> Self {
        Self { settings: Settings { ignored: -100, smoothing: 0.0, weights: None }, shape: PhantomData }
    }
}

impl Default for CrossEntropy {
    fn default() -> Self {
        Self::new()
    }
}

impl<W> CrossEntropy<W> {
    /// Ignores this label in place of -100. Its samples have no loss and no gradient, and do not count in the mean.
    #[doc(alias = "ignore_index")]
    #[must_use]
    pub fn ignore(mut self, label: i64) -> Self {
        self.settings.ignored = label;
        self
    }

    /// Takes this share of each target, from 0 to 1, away from its label and spreads it evenly over all the classes.
    #[doc(alias = "label_smoothing")]
    #[must_use]
    pub fn smoothing(mut self, share: impl Real) -> Self {
        self.settings.smoothing = convert(&share);
        self
    }

    /// Gives each class a weight. The weights are constants on the CPU, wherever the logits are. As in PyTorch, the mean
    /// then divides by the total weight of the labels, and not by their number.
    #[must_use]
    pub fn weights<U: Float, Z: Shape>(self, weights: &Tensor<U, Z>) -> CrossEntropy<Z> {
        CrossEntropy {
            settings: Settings { weights: Some(weights.array()), ..self.settings },
            shape: PhantomData,
        }
    }
}

impl<W> fmt::Debug for CrossEntropy<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings { ignored, smoothing, weights } = &self.settings;
        f.debug_struct("CrossEntropy")
            .field("ignore", ignored)
            .field("smoothing", smoothing)
            .field("weights", &weights.as_ref().map(Array::dims))
            .finish()
    }
}

impl Settings {
    /// Returns the number of classes.
    fn check(&self, logits: &[usize], labels: &[usize]) -> Result<usize> {
        ensure!(!logits.is_empty(), Shape, "the logits have rank 0, so no axis for the classes");
        let (samples, classes) = (&logits[..logits.len() - 1], logits[logits.len() - 1]);
        ensure!(
            labels == samples,
            Shape,
            "`labels` has shape {labels:?}, but logits of shape {logits:?} need {samples:?}"
        );
        ensure!(classes > 0 || samples.contains(&0), Shape, "logits of shape {logits:?} have no classes");
        if let Some(weights) = self.weights.as_ref().map(Array::dims) {
            ensure!(
                weights == [classes],
                Shape,
                "`weights` has shape {weights:?}, but logits of shape {logits:?} have {classes} classes"
            );
        }
        let smoothing = self.smoothing;
        ensure!(
            (0.0..=1.0).contains(&smoothing),
            Value,
            "`smoothing` must be from 0 to 1, but is {smoothing}"
        );
        Ok(classes)
    }

    /// Refuses a label that is out of range, and says whether any is ignored.
    fn check_labels(&self, labels: Array<Cpu>, classes: usize) -> Result<bool> {
        let (labels, mut any_ignored) = (labels.contiguous()?, false);
        for (position, &label) in labels.as_slice::<i64>().unwrap_or_default().iter().enumerate() {
            any_ignored |= label == self.ignored;
            if label as u64 >= classes as u64 && label != self.ignored {
                return Err(bad_label(label, position, classes));
            }
        }
        Ok(any_ignored)
    }
}

/// The loss of each sample, in the working dtype, and its weight in the mean unless all those are 1.
struct Losses<B: Backend> {
    each: Array<B>,
    weights: Option<Array<B>>,
}

impl<C: Backend> Losses<C> {
    /// Labels on the CPU are checked here, since a device would report them only at its next read.
    fn of<B: Backend + JoinBackend<D, Output = C>, D: Backend>(
        x: Array<B>,
        labels: Array<D>,
        settings: &Settings,
    ) -> Result<Self> {
        let classes = settings.check(x.dims(), labels.dims())?;
        let mut labels = as_i64(labels)?;
        let mut ignored = None;
        if D::HOST.is_none() || settings.check_labels(labels.to_cpu()?, classes)? {
            let mask = Term::of(&labels).equal(Scalar::Signed(settings.ignored)).0?;
            labels = Term::new(labels).unless(Term::of(&mask), Scalar::Signed(0)).0?;
            ignored = Some(mask);
        }
        let [x, labels] = <B as JoinBackend<D>>::join(x, labels)?;
        let ignored = ignored.map(|mask| C::receive(x.backend(), &mask)).transpose()?;
        Self::of_classes(&x, labels, ignored, settings)
    }

    /// Each label that is `ignored` has been replaced by a class.
    fn of_classes(
        x: &Array<C>,
        labels: Array<C>,
        ignored: Option<Array<C>>,
        settings: &Settings,
    ) -> Result<Self> {
        let (last, dtype, smoothing) = (x.rank() - 1, x.dtype.working(), settings.smoothing);
        let number = |value: f64| x.constant(Array::from_scalar(Scalar::Float(value), dtype));
        if x.len() == 0 {
            return Ok(Self { each: number(0.0)?.broadcast(labels.dims())?, weights: None });
        }
        let by_class =
            settings.weights.clone().map(|weights| x.constant(weights.cast(dtype)?)).transpose()?;
        let by_sample = by_class.as_ref().map(|weights| take(weights, 0, labels.clone())).transpose()?;
        let share = |weights: &Option<Array<C>>, share: f64, dims: &[usize]| match weights {
            Some(weights) => (Term::of(weights) * share).0,
            None => number(share)?.broadcast(dims),
        };
        let hard = share(&by_sample, 1.0 - smoothing, labels.dims())?.unsqueeze(last);
        let soft =
            (smoothing > 0.0).then(|| share(&by_class, smoothing / x.dims()[last] as f64, &x.dims()[last..]));
        let (labels, soft) = (labels.unsqueeze(last), soft.transpose()?);
        let inputs: SmallVec<[_; 4]> = [x, &labels, &hard].into_iter().chain(&soft).collect();
        let each = Array::fused(FusedOp::CrossEntropy(CrossEntropyOp::Forward), &inputs)?
            .squeeze(AxisSet::one(last));
        let Some(ignored) = ignored else { return Ok(Self { each, weights: by_sample }) };
        let counted = |values: Array<C>| Term::new(values).unless(Term::of(&ignored), 0.0).0;
        Ok(Self { each: counted(each)?, weights: Some(counted(by_sample.map_or_else(|| number(1.0), Ok)?)?) })
    }

    fn mean(self, dtype: DType) -> Result<Array<C>> {
        let (all, each) = (AxisSet::all(self.each.rank()), Term::new(self.each));
        let mean = match self.weights {
            Some(weights) => each.sum(all) / Term::new(weights).sum(all),
            None => each.mean(all),
        };
        mean.0?.reshape(&[])?.cast(dtype)
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the mean of `-log_softmax(logits)[label]` over the samples, where this tensor holds the logits.
    ///
    /// The classes are on the **last** axis, and `labels` has the shape of the other axes. PyTorch has them on axis 1, so
    /// `permute` the logits of a segmentation first, which copies nothing. Samples with the label -100 are ignored, and the
    /// mean of no samples is NaN. A logit of `-inf` rules its class out. Half precision is computed in `f32`.
    ///
    /// [`cross_entropy_with`](Self::cross_entropy_with) takes options, and
    /// [`cross_entropy_each`](Self::cross_entropy_each) gives each sample's loss.
    ///
    /// # Panics
    ///
    /// If `labels` turns out to have another shape, or a label is neither a class nor ignored.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (logits, labels) = (tensor![[0.0, 0.0], [5.0, 1.0]], tensor![1, -100]);
    /// let (loss, slopes) = value_and_grad(&logits, |logits| logits.cross_entropy(&labels));
    /// assert_close!(loss, Tensor::scalar(2f32.ln()));
    /// assert_eq!(slopes, tensor![[0.5, -0.5], [0.0, 0.0]]);
    /// ```
    #[doc(alias("nll_loss", "softmax_cross_entropy", "sparse_categorical_crossentropy"))]
    #[fallible]
    pub fn cross_entropy<Samples, I: Integer, Z: Shape, D: Backend, C: Backend>(
        &self,
        labels: &Tensor<I, Z, D>,
    ) -> Result<Tensor<T, (), C>>
    where
        T: Float,
        LastAxis: AxisOf<S, Output = Samples>,
        Samples: SameShape<Z>,
        B: JoinBackend<D, Output = C>,
    {
        Tensor::typed(
            Losses::of(self.array(), labels.array(), &CrossEntropy::new().settings)?.mean(T::DTYPE)?,
        )
    }

    /// As [`cross_entropy`](Self::cross_entropy), with another ignored label, class weights or label smoothing.
    ///
    /// # Panics
    ///
    /// As `cross_entropy` does, or if the weights turn out not to be one for each class, or the smoothing is not from 0 to 1.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{CrossEntropy, prelude::*};
    ///
    /// let logits = tensor![[1.0, 3.0], [1.0, 3.0]].ln();
    /// let loss = logits.cross_entropy_with(&tensor![0, 1], &CrossEntropy::new().weights(&tensor![2.0, 0.0]));
    /// assert_close!(loss, Tensor::scalar(4f32.ln()));
    /// ```
    #[fallible]
    pub fn cross_entropy_with<Samples, Classes, I: Integer, Z: Shape, D: Backend, W, C: Backend>(
        &self,
        labels: &Tensor<I, Z, D>,
        options: &CrossEntropy<W>,
    ) -> Result<Tensor<T, (), C>>
    where
        T: Float,
        LastAxis: AxisOf<S, Output = Samples, Dim = Classes>,
        Samples: SameShape<Z>,
        (Classes,): SameShape<W>,
        B: JoinBackend<D, Output = C>,
    {
        Tensor::typed(Losses::of(self.array(), labels.array(), &options.settings)?.mean(T::DTYPE)?)
    }

    /// Returns each sample's term of [`cross_entropy_with`](Self::cross_entropy_with), which is zero if its label is ignored.
    /// This is PyTorch's `reduction="none"`, and its `sum()` is `reduction="sum"`.
    ///
    /// # Panics
    ///
    /// As `cross_entropy_with` does.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{CrossEntropy, prelude::*};
    ///
    /// let logits = tensor![[1.0, 3.0], [1.0, 1.0]].ln();
    /// assert_close!(logits.cross_entropy_each(&tensor![0, 1], &CrossEntropy::new()), tensor![4.0, 2.0].ln());
    /// ```
    #[doc(alias = "reduction")]
    #[fallible]
    pub fn cross_entropy_each<Samples, Classes, I: Integer, Z: Shape, D: Backend, W, O: Shape, C: Backend>(
        &self,
        labels: &Tensor<I, Z, D>,
        options: &CrossEntropy<W>,
    ) -> Result<Tensor<T, O, C>>
    where
        T: Float,
        LastAxis: AxisOf<S, Output = Samples, Dim = Classes>,
        Samples: SameShape<Z, Output = O>,
        (Classes,): SameShape<W>,
        B: JoinBackend<D, Output = C>,
    {
        Tensor::typed(Losses::of(self.array(), labels.array(), &options.settings)?.each.cast(T::DTYPE)?)
    }
}
