//! Opening a device, and what it can do.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use super::limits::Limits;
use super::pool::Pool;
use super::queue::Queue;
use super::raw;
use crate::dtype::DType;
use crate::error::{Result, attempt, ensure, error};

/// A graphics card, through Vulkan, Metal or Direct3D 12. Needs the feature `gpu`.
///
/// A function over `B: Backend` runs on it unchanged, and so do its gradients. Ops are queued and return at
/// once; only a read, such as `to_cpu`, waits. A clone is the same device, and may go to other threads. The
/// [manual](crate::manual::gpu) has the dtypes, the accuracy and the limits.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let gpu = Gpu::new()?;
/// let x = tensor![[1.0, 2.0], [3.0, 4.0]].to(&gpu);
/// assert_eq!(x.matmul(&x).to_cpu(), tensor![[7.0, 10.0], [15.0, 22.0]]);
/// # Ok::<(), tenshape::Error>(())
/// ```
#[derive(Clone)]
pub struct Gpu(pub(super) Arc<Device>);

pub(super) struct Device {
    pub(super) raw: wgpu::Device,
    pub(super) pool: Arc<Mutex<Pool>>,
    pub(super) queue: Mutex<Queue>,
    pub(super) limits: Limits,
    features: wgpu::Features,
    name: String,
    failure: Arc<Failure>,
}

/// Why a device can no longer be used.
#[derive(Default)]
struct Failure {
    lost: OnceLock<String>,
    /// The first command that wgpu refused. After a loss it refuses all, often before it reports the loss.
    refused: OnceLock<String>,
}

const WHAT_TO_INSTALL: &str = if cfg!(target_vendor = "apple") {
    "tenshape needs Metal, which a virtual machine may lack"
} else if cfg!(windows) {
    "install your card's driver, with Direct3D 12 or Vulkan"
} else {
    "install your card's Vulkan driver and the Vulkan loader (on Debian and Ubuntu, libvulkan1 with \
     mesa-vulkan-drivers or NVIDIA's driver)"
};

impl Gpu {
    /// Opens the fastest adapter. Each call opens a device of its own, so call it once and clone the result.
    ///
    /// # Errors
    ///
    /// If there is no adapter, its limits are too low for the kernels, or its driver refuses. The error says what
    /// to install.
    ///
    /// # Examples
    ///
    /// ```
    /// let gpu = tenshape::Gpu::new()?;
    /// assert_eq!(gpu, gpu.clone());
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn new() -> Result<Self> {
        attempt("Gpu::new", || Self::open(wgpu::Features::SHADER_F16 | wgpu::Features::SHADER_INT64))
    }

    /// Opens a device with as many of the `wanted` features as the adapter has.
    pub(super) fn open(wanted: wgpu::Features) -> Result<Self> {
        Self::open_within(wanted, |_| ())
    }

    /// As [`Self::open`], within the limits that `lower` leaves.
    pub(super) fn open_within(wanted: wgpu::Features, lower: impl FnOnce(&mut Limits)) -> Result<Self> {
        let mut settings = wgpu::InstanceDescriptor::new_without_display_handle();
        // Otherwise a debug build would load the drivers' slow validation layers.
        settings.flags = wgpu::InstanceFlags::empty();
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = pollster::block_on(wgpu::Instance::new(settings.with_env()).request_adapter(&options))
            .map_err(|_| error!(Device, "no GPU was found; {WHAT_TO_INSTALL}"))?;
        let (name, mut limits) = (adapter.get_info().name, Limits::of(&adapter));
        lower(&mut limits);
        limits.check(&name)?;
        let features = (adapter.features() & wanted) - limits.unusable_features();
        let request = wgpu::DeviceDescriptor {
            required_features: features,
            required_limits: limits.adapter.clone(),
            ..Default::default()
        };
        let (raw, queue) = pollster::block_on(adapter.request_device(&request))
            .map_err(|cause| error!(Device, "cannot open {name}: {cause}; try a newer driver"))?;

        let failure = Arc::<Failure>::default();
        let (on_loss, on_refusal) = (failure.clone(), failure.clone());
        raw.set_device_lost_callback(move |reason, detail| {
            _ = on_loss.lost.set(if detail.is_empty() { format!("{reason:?}") } else { detail });
        });
        raw.on_uncaptured_error(Arc::new(move |cause| _ = on_refusal.refused.set(cause.to_string())));
        let pool = Arc::<Mutex<Pool>>::default();
        let queue = Queue::new(&raw, queue, pool.clone(), limits.work)
            .map_err(|_| error!(Memory, "cannot open {name}: its memory is full"))?;
        Ok(Self(Arc::new(Device { raw, pool, queue: Mutex::new(queue), limits, features, name, failure })))
    }

    /// Returns the adapter's name, such as `NVIDIA GeForce RTX 4070`.
    ///
    /// # Examples
    ///
    /// ```
    /// assert!(!tenshape::Gpu::new()?.name().is_empty());
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[must_use]
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether shaders take this dtype. Arrays of any other stay in host memory.
    pub(super) fn has(&self, dtype: DType) -> bool {
        match dtype {
            DType::Bool | DType::I32 | DType::U32 | DType::F32 => true,
            DType::F16 => self.0.features.contains(wgpu::Features::SHADER_F16),
            DType::I64 => self.0.features.contains(wgpu::Features::SHADER_INT64),
            _ => false,
        }
    }

    /// Fails once the device is lost.
    pub(super) fn check(&self) -> Result<()> {
        let Failure { lost, refused } = &*self.0.failure;
        if refused.get().is_some() {
            _ = raw::wait(&self.0.raw, None);
        }
        let (what, cause) = match (lost.get(), refused.get()) {
            (None, None) => return Ok(()),
            (Some(cause), _) => ("was lost", cause),
            (None, Some(cause)) => ("failed", cause),
        };
        let name = self.name();
        Err(error!(
            Device,
            "the GPU {name} {what} ({cause}), and its tensors are gone; open it again with `Gpu::new()`"
        ))
    }

    pub(super) fn check_same(&self, other: &Self) -> Result<()> {
        ensure!(
            self == other,
            Device,
            "the operands are on different devices, {} and {}, from two calls of `Gpu::new()`; move one with \
             `a.to(b.backend())`",
            self.name(),
            other.name()
        );
        Ok(())
    }
}

/// Clones of one device are equal.
impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Gpu {}

impl std::panic::UnwindSafe for Gpu {}
impl std::panic::RefUnwindSafe for Gpu {}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.name()).finish()
    }
}
