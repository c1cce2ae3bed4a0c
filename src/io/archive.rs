//! Named tensors: what a `.npz` or a safetensors file holds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::contents::{Contents, Named};
use crate::data::{self, AnyTensor, FromTensors, MapTensors, Source, Tensors, read_all};
use crate::error::{Report, Result, ensure};

/// Tensors by name, and text about them: the contents of a `.npz` or a safetensors file.
///
/// [`TensorFiles`](crate::TensorFiles) loads or saves a struct in one call. Use an archive to look inside a
/// file, to keep several things in one, to convert floats or to map it into memory. The
/// [manual](crate::manual::files) states the formats' limits.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let mut archive = Archive::new();
/// archive.insert("layer", &(tensor![1.0, 2.0], tensor![0.5]))?;
/// assert!(archive.tensors.keys().eq(["layer.0", "layer.1"]));
///
/// let bias: Tensor<f32, shape![1]> = archive.extract("layer.1")?;
/// assert_eq!(bias, tensor![0.5]);
/// # Ok::<(), tenshape::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Archive {
    /// The tensors.
    pub tensors: BTreeMap<String, AnyTensor>,
    /// The text that safetensors keeps beside them. A `.npz` has no place for it, so it is not saved there.
    pub metadata: BTreeMap<String, String>,
    /// The file that errors name.
    origin: Option<PathBuf>,
    converts_floats: bool,
    is_strict: bool,
}

impl Archive {
    /// Returns an archive with nothing in it.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    pub(super) fn of(mut contents: impl Contents, origin: Option<&Path>) -> Result<Self> {
        let (tensors, metadata) = (contents.read_where(|_| true)?, contents.metadata());
        Ok(Self { tensors, metadata, origin: origin.map(Path::to_owned), ..Self::default() })
    }

    /// Adds a tensor as `name`, or each tensor of a container as `name`, a dot and its path. With an empty
    /// `name`, the paths stand alone. Tensors on the CPU are shared, and one of the same name is replaced.
    ///
    /// # Errors
    ///
    /// If two of the container's tensors have the same path, or a device fails.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut archive = Archive::new();
    /// archive.insert("step", &Tensor::scalar(7))?;
    /// archive.insert("moments", &[tensor![0.1], tensor![0.2]])?;
    /// assert!(archive.tensors.keys().eq(["moments.0", "moments.1", "step"]));
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn insert(&mut self, name: &str, tensors: &(impl Tensors + ?Sized)) -> Result<()> {
        self.tensors.extend(by_path(name, tensors).in_op("insert")?);
        Ok(())
    }

    /// Makes a tensor, or a container of them, from what [`Self::insert`] would have put under `name`. The
    /// names give each `Vec` its length and each map its keys, and say whether an `Option` is there. Other
    /// tensors are ignored, and skipped fields get their `Default`.
    ///
    /// # Errors
    ///
    /// If tensors are missing, or have another dtype or shape. The error lists them all.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// #[derive(Debug, Tensors)]
    /// struct Norm {
    ///     gain: Tensor<f32, shape![2]>,
    ///     bias: Tensor<f32, shape![2]>,
    /// }
    ///
    /// let mut archive = Archive::new();
    /// archive.insert("norm.gain", &tensor![1.0, 1.0, 1.0])?;
    /// assert_eq!(
    ///     archive.extract::<Norm>("norm").unwrap_err().to_string(),
    ///     "extract: under `norm`: 2 tensors do not fit:\n  \
    ///      `gain`: expected shape [2], but found [3]\n  \
    ///      `bias` is missing"
    /// );
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn extract<P: FromTensors>(&self, name: &str) -> Result<P> {
        self.build("extract", name, Source::build)
    }

    /// As [`Self::extract`], but the structure, the lengths, the backend and the skipped fields are those of
    /// `model`. So run-time lengths and the number of layers are checked too.
    ///
    /// # Errors
    ///
    /// If tensors are missing, or have another dtype or shape than the model's. The error lists them all.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut archive = Archive::new();
    /// archive.insert("", &[tensor![1.0], tensor![2.0]])?;
    /// assert_eq!(archive.extract_like("", &vec![tensor![0.0]])?, [tensor![1.0]]);
    /// assert!(archive.extract_like("", &vec![tensor![0.0]; 3]).is_err());
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn extract_like<P: MapTensors>(&self, name: &str, model: &P) -> Result<P> {
        self.build("extract_like", name, |source| source.build_like(model))
    }

    /// Lets [`Self::extract`] and [`Self::extract_like`] cast between `f16`, `bf16`, `f32` and `f64` where the
    /// stored dtype is not the wanted one, and dequantise a weight whose place is a tensor of floats. No other dtype
    /// is ever converted.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut archive = Archive::new();
    /// archive.insert("w", &tensor![bf16: 1.5])?;
    /// assert!(archive.extract::<Tensor<f32, shape![1]>>("w").is_err());
    /// assert_eq!(archive.convert_floats().extract::<Tensor<f32, shape![1]>>("w")?, tensor![1.5]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[must_use]
    pub fn convert_floats(self) -> Self {
        Self { converts_floats: true, ..self }
    }

    /// Makes [`Self::extract`] and [`Self::extract_like`] fail if a tensor under their name has no place in the container, as
    /// PyTorch's `load_state_dict` does.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut archive = Archive::new();
    /// archive.insert("", &[tensor![1.0], tensor![2.0]])?;
    /// let error = archive.strict().extract_like("", &vec![tensor![0.0]]).unwrap_err();
    /// assert_eq!(error.to_string(), "extract_like: there is no place for `1`, of shape [1]");
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[must_use]
    pub fn strict(self) -> Self {
        Self { is_strict: true, ..self }
    }

    fn build<P>(&self, op: &str, prefix: &str, build: impl FnOnce(Source) -> Result<P>) -> Result<P> {
        // Names with a common start lie together, so no others are looked at.
        let start = if needs_dot(prefix) { format!("{prefix}.") } else { prefix.to_owned() };
        let below =
            self.tensors.range(start.clone()..).map_while(|(name, x)| Some((name.strip_prefix(&start)?, x)));
        let own = self.tensors.get(prefix).map(|tensor| ("", tensor));
        let under = own.into_iter().chain(below).map(|(path, tensor)| (path.to_owned(), tensor.clone()));
        let built = build(Source::new(under, self.converts_floats).strict(self.is_strict)).map_err(|error| {
            match prefix {
                "" => error,
                _ => error.within(format_args!("under `{}`", prefix.escape_debug())),
            }
        });
        self.located(built).in_op(op)
    }

    /// Names the file in an error.
    pub(crate) fn located<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.origin.iter().fold(error, |error, path| error.within(path.display())))
    }
}

/// A prefix may be written with its dot or without.
fn needs_dot(prefix: &str) -> bool {
    !prefix.is_empty() && !prefix.ends_with('.')
}

/// A container's tensors on the CPU. One that is shared comes under each of its paths, since loading needs all.
pub(super) fn by_path(prefix: &str, container: &(impl Tensors + ?Sized)) -> Result<Named> {
    let (mut names, mut tensors) = (Vec::new(), Vec::new());
    container.visit_tensors(&data::Path::ROOT, &mut |path, tensor| {
        let dot = if needs_dot(prefix) && !path.is_root() { "." } else { "" };
        names.push(format!("{prefix}{dot}{path}"));
        tensors.push(tensor);
    });
    let mut named = Named::new();
    for (name, array) in names.into_iter().zip(read_all(tensors)?) {
        ensure!(!named.contains_key(&name), Value, "two tensors have the path `{}`", name.escape_debug());
        named.insert(name, AnyTensor(array));
    }
    Ok(named)
}
