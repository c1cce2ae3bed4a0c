//! Reading a WAV file as the model wants it.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler};
use symphonia::core::errors::Error;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::default::formats::WavReader;

use crate::SAMPLE_RATE;

/// Returns the mean of a file's channels, at [`SAMPLE_RATE`]. An error names the file.
pub fn read_wav(path: &Path) -> Result<Vec<f32>> {
    let read = || decode(File::open(path)?).and_then(|(samples, rate)| resample(samples, rate));
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn is_end(error: &Error) -> bool {
    matches!(error, Error::IoError(error) if error.kind() == ErrorKind::UnexpectedEof)
}

/// Returns the mean of the channels, and its rate.
fn decode(file: File) -> Result<(Vec<f32>, usize)> {
    let metadata = file.metadata()?;
    ensure!(!metadata.is_file() || metadata.len() != 0, "the file is empty");
    let stream = MediaSourceStream::new(Box::new(file), Default::default());
    let mut reader = match WavReader::try_new(stream, Default::default()) {
        Err(error) if is_end(&error) => bail!("the file ends before a WAV header does"),
        Err(Error::IoError(error)) => bail!(error),
        Err(error) => bail!("it is not a WAV file of a known kind ({error})"),
        Ok(reader) => reader,
    };
    let track = reader.default_track(TrackType::Audio).and_then(|track| track.codec_params.as_ref()?.audio());
    let track = track.context("it holds no audio")?;
    let rate = track.sample_rate.unwrap_or(0) as usize;
    ensure!((1_000..=768_000).contains(&rate), "its sample rate is {rate} Hz, and not from 1 to 768 kHz");
    let mut decoder = symphonia::default::get_codecs().make_audio_decoder(track, &Default::default())?;

    let (mut samples, mut frames) = (Vec::new(), Vec::<f32>::new());
    // A program that writes to a pipe cannot put the length in the header, so the file may end first.
    while let Some(packet) =
        reader.next_packet().or_else(|error| if is_end(&error) { Ok(None) } else { Err(error) })?
    {
        let block = decoder.decode(&packet)?;
        let channels = block.num_planes();
        block.copy_to_vec_interleaved(&mut frames);
        samples
            .extend(frames.chunks_exact(channels).map(|frame| frame.iter().sum::<f32>() / channels as f32));
    }
    ensure!(!samples.is_empty(), "it holds no samples");
    ensure!(samples.iter().all(|sample| sample.is_finite()), "it holds samples that are NaN or infinite");
    Ok((samples, rate))
}

fn resample(samples: Vec<f32>, rate: usize) -> Result<Vec<f32>> {
    if rate == SAMPLE_RATE {
        return Ok(samples);
    }
    let mut resampler = Fft::<f32>::new(rate, SAMPLE_RATE, 1024, 1, FixedSync::Both)?;
    let signal = InterleavedSlice::new(&samples, 1, samples.len())?;
    Ok(resampler.process_all(&signal, samples.len(), None)?.take_data())
}
