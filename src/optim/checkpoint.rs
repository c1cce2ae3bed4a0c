//! Saving and restoring a whole run: the model, the optimiser, and whatever else the caller has.
//!
//! `docs/training.md` gives the names in the file, which are a stored format.

use std::path::Path;

use super::optimizer::{Optimizer, Slot, State};
use crate::backend::{Array, Backend, Cpu};
use crate::data::parameters::named_arrays;
use crate::data::{AnyTensor, FromTensors, MapTensors, Tensors, named};
use crate::error::{Result, attempt, ensure, error};
use crate::io::Archive;
use crate::tensor::Tensor;

const MODEL: &str = "model";
const EXTRA: &str = "extra";
/// Also the key of the metadata that names the method.
const OPTIMIZER: &str = "optimizer";
const STEPS: &str = "optimizer.steps";
const LEARNING_RATE: &str = "optimizer.learning_rate";

impl<M, P: MapTensors> Optimizer<M, P> {
    /// Saves `model`, this optimiser's state, its count of steps and its learning rate, and `extra`, in one safetensors file. It needs
    /// the feature `safetensors`.
    ///
    /// `extra` is any container, for what else the run depends on, such as its [`Generator`](crate::Generator); or `&()`. The file is
    /// replaced in one move, once it is all on the disk, so a run that is killed leaves the old checkpoint or the new one.
    ///
    /// # Errors
    ///
    /// If `model` is not like the one that the optimiser was made for, safetensors lacks a dtype, or the file cannot be written.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{optim::Adam, prelude::*};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("run.safetensors");
    /// let mut model = tensor![1.0, 2.0];
    /// let mut adam = Adam::new(&model, 0.1);
    /// adam.step(&mut model, &tensor![0.5, -0.5]);
    /// adam.save_checkpoint(&path, &model, &())?;
    ///
    /// let mut resumed = tensor![0.0, 0.0];
    /// let mut adam = Adam::new(&resumed, 0.1);
    /// adam.load_checkpoint(&path, &mut resumed, &mut ())?;
    /// assert_eq!((resumed, adam.steps()), (model, 1));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "state_dict")]
    pub fn save_checkpoint(&self, path: impl AsRef<Path>, model: &P, extra: &impl Tensors) -> Result<()> {
        attempt("save_checkpoint", || {
            self.state().matching("model", named_arrays(model)?)?;
            let mut archive = self.state().to_archive()?;
            archive.insert(MODEL, model)?;
            archive.insert(EXTRA, extra)?;
            archive.save_safetensors(path)
        })
    }

    /// Restores all that [`Self::save_checkpoint`] saved, so that the run goes on with the very bits that it would have had. It needs
    /// the feature `safetensors`.
    ///
    /// The model keeps its backend and its skipped fields, and the optimiser all its settings but the learning rate. `extra` is made
    /// from the file alone, so its run-time lengths may change.
    ///
    /// # Errors
    ///
    /// If the file cannot be read; is from another kind of optimiser; or has a tensor too many, too few, or of another shape or
    /// dtype. The error names the tensor and both shapes, and nothing has changed.
    #[doc(alias = "load_state_dict")]
    pub fn load_checkpoint<X: FromTensors>(
        &mut self,
        path: impl AsRef<Path>,
        model: &mut P,
        extra: &mut X,
    ) -> Result<()> {
        attempt("load_checkpoint", || {
            let weights = self.state().matching("model", named_arrays(model)?)?;
            let archive = Archive::load_safetensors(path)?.strict();
            archive.located(self.state().check_method(&archive))?;
            let new_model = archive.extract_like(MODEL, model)?;
            (*self.state_mut(), *model, *extra) =
                (self.state().restored(&archive, &weights)?, new_model, archive.extract(EXTRA)?);
            Ok(())
        })
    }
}

impl<B: Backend> Slot<B> {
    fn name_of(&self, part: &str) -> String {
        let dot = if self.path.is_empty() { "" } else { "." };
        format!("{OPTIMIZER}.state.{}{dot}{part}", self.path)
    }
}

fn count_at(archive: &Archive, name: &str) -> Result<usize> {
    let count = archive.extract::<Tensor<i64, ()>>(name)?.item();
    let outcome =
        usize::try_from(count).map_err(|_| error!(Format, "{} is {count}, which is no count", named(name)));
    archive.located(outcome)
}

impl<B: Backend> State<B> {
    fn to_archive(&self) -> Result<Archive> {
        let count = |count: usize| Array::from_element(count as i64);
        let mut entries: Vec<(String, Array<Cpu>)> = vec![
            (STEPS.into(), count(self.steps)),
            (LEARNING_RATE.into(), Array::from_element(self.learning_rate)),
        ];
        entries.extend(self.slots.iter().map(|slot| (slot.name_of("step"), count(slot.steps))));
        let (names, moments): (Vec<_>, Vec<_>) = (self.slots.iter())
            .flat_map(|slot| {
                self.method
                    .state_names()
                    .iter()
                    .map(|part| slot.name_of(part))
                    .zip(slot.moments.iter().cloned())
            })
            .unzip();
        entries.extend(names.into_iter().zip(B::download(moments)?));
        let mut archive = Archive::new();
        archive.tensors.extend(entries.into_iter().map(|(name, x)| (name, AnyTensor(x))));
        archive.metadata.insert(OPTIMIZER.into(), self.method.name().into());
        Ok(archive)
    }

    fn check_method(&self, archive: &Archive) -> Result<()> {
        let Some(saved) = archive.metadata.get(OPTIMIZER) else {
            let advice = "load a model alone with `load_safetensors` or `Archive::extract_like`";
            return Err(error!(Format, "this is no checkpoint, since it names no optimiser; {advice}"));
        };
        let own = self.method.name();
        ensure!(
            saved == own,
            Value,
            "the checkpoint is from {}, but this optimiser is {own}",
            saved.escape_debug()
        );
        Ok(())
    }

    /// This optimiser's settings, with the state that `archive` has for these parameters.
    fn restored(&self, archive: &Archive, weights: &[Array<B>]) -> Result<Self> {
        let mut state = self.clone();
        state.steps = count_at(archive, STEPS)?;
        state.learning_rate = archive.extract::<Tensor<f64, ()>>(LEARNING_RATE)?.item();
        for (slot, weight) in state.slots.iter_mut().zip(weights) {
            slot.steps = count_at(archive, &slot.name_of("step"))?;
            let parts = if slot.steps == 0 { &[] } else { self.method.state_names() };
            let like = AnyTensor(
                Array::from_element(0.0f32).cast(weight.dtype.working())?.broadcast(weight.dims())?,
            );
            let moment = |part: &&str| weight.constant(archive.extract_like(&slot.name_of(part), &like)?.0);
            slot.moments = parts.iter().map(moment).collect::<Result<_>>()?;
            let unwanted = parts.is_empty() && archive.tensors.contains_key(&slot.name_of("momentum_buffer"));
            if unwanted {
                return archive.located(Err(error!(
                    Value,
                    "the checkpoint has a momentum, but this optimiser has none"
                )));
            }
        }
        Ok(state)
    }
}
