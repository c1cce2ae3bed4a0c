//! Reading JPEG and PNG files.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits, Rgba, RgbaImage, imageops};
use tenshape::prelude::*;

use crate::Photo;

/// Reads a photo as a viewer shows it: upright by its EXIF orientation, and on white where it is transparent. The
/// format is told from the contents, whatever the file's name.
pub fn read_photo(path: &Path) -> Result<Photo> {
    decode(path).with_context(|| format!("cannot read {}", path.display()))
}

fn decode(path: &Path) -> Result<Photo> {
    let bytes = fs::read(path)?;
    ensure!(!bytes.is_empty(), "the file is empty");
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    ensure!(
        matches!(reader.format(), Some(ImageFormat::Jpeg | ImageFormat::Png)),
        "it is not a JPEG or PNG image"
    );
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    Limits::default()
        .reserve(decoder.total_bytes())
        .with_context(|| format!("it has {width} by {height} pixels"))?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    if image.has_alpha() {
        let mut white = RgbaImage::from_pixel(width, height, Rgba([255; 4]));
        imageops::overlay(&mut white, &image.into_rgba8(), 0, 0);
        image = white.into();
    }
    image.apply_orientation(orientation);
    let (width, height) = (image.width() as usize, image.height() as usize);
    Ok(Tensor::from_vec(shape![height, width, 3], image.into_rgb8().into_raw())?)
}
