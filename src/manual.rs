//! The manual. Start with the [guide]. The pages on performance, accuracy, compatibility and architecture are in the
//! repository's `docs/`.

#[doc = include_str!("../docs/guide.md")]
pub mod guide {}

#[doc = include_str!("../docs/shapes.md")]
pub mod shapes {}

#[doc = include_str!("../docs/dtypes.md")]
pub mod dtypes {}

#[doc = include_str!("../docs/porting.md")]
pub mod porting {}

#[doc = include_str!("../docs/errors.md")]
pub mod errors {}

#[doc = include_str!("../docs/data.md")]
pub mod data {}

// Its examples need every one of these features.
#[cfg_attr(
    any(
        not(doctest),
        all(
            feature = "npy",
            feature = "safetensors",
            feature = "gguf",
            feature = "csv",
            feature = "serde",
            feature = "ndarray",
            feature = "nalgebra"
        )
    ),
    doc = include_str!("../docs/files.md")
)]
pub mod files {}

#[cfg_attr(any(not(doctest), feature = "linalg"), doc = include_str!("../docs/linalg.md"))]
pub mod linalg {}

#[cfg_attr(any(not(doctest), feature = "fft"), doc = include_str!("../docs/images.md"))]
pub mod images {}

#[doc = include_str!("../docs/language.md")]
pub mod language {}

#[doc = include_str!("../docs/gradients.md")]
pub mod gradients {}

#[cfg_attr(any(not(doctest), feature = "rand"), doc = include_str!("../docs/layers.md"))]
pub mod layers {}

#[cfg_attr(
    any(not(doctest), all(feature = "rand", feature = "safetensors")),
    doc = include_str!("../docs/training.md")
)]
pub mod training {}

#[cfg_attr(any(not(doctest), feature = "gpu"), doc = include_str!("../docs/gpu.md"))]
pub mod gpu {}

#[doc = include_str!("../docs/fusion.md")]
pub mod fusion {}

/// Has `cargo test` compile and run the examples of the other pages.
macro_rules! tested_pages {
    ($($name:ident $path:literal,)+) => {$(
        #[cfg(doctest)]
        #[doc = include_str!($path)]
        mod $name {}
    )+};
}

tested_pages! {
    readme "../README.md",
    accuracy "../docs/accuracy.md",
    architecture "../docs/architecture.md",
    compatibility "../docs/compatibility.md",
    performance "../docs/performance.md",
}
