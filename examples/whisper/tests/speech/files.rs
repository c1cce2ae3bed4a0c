use std::f64::consts::TAU;
use std::fs;

use tempfile::tempdir;
use whisper::{SAMPLE_RATE, read_wav};

#[derive(Clone, Copy, Debug)]
pub enum Sample {
    Integer(usize),
    Float(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Header {
    Plain,
    Extensible,
    /// It has these lengths for the file and for its data, as when a program writes to a pipe.
    Streamed([u32; 2]),
}

/// A WAV file. `samples` holds the channels of each frame in turn.
pub fn wav(samples: &[f64], rate: u32, channels: u16, sample: Sample, header: Header) -> Vec<u8> {
    let encode = |&value: &f64| match sample {
        Sample::Integer(1) => vec![(value * 128.0 + 128.0).round() as u8],
        Sample::Integer(size) => {
            ((value * 256f64.powi(size as i32) / 2.0).round() as i32).to_le_bytes()[..size].to_vec()
        }
        Sample::Float(4) => (value as f32).to_le_bytes().to_vec(),
        Sample::Float(_) => value.to_le_bytes().to_vec(),
    };
    let data: Vec<u8> = samples.iter().flat_map(encode).collect();
    let (tag, size) = match sample {
        Sample::Integer(size) => (1, size as u16),
        Sample::Float(size) => (3, size as u16),
    };
    let halves = |value: u32| [value as u16, (value >> 16) as u16];
    let (frame, is_extensible) = (channels * size, header == Header::Extensible);
    let first = [if is_extensible { 0xfffe } else { tag }, channels];
    let mut format = [first, halves(rate), halves(rate * u32::from(frame)), [frame, 8 * size]].concat();
    if is_extensible {
        format.extend([22, 8 * size, (1 << channels) - 1, 0, tag, 0, 0, 0x10, 0x80, 0xaa00, 0x3800, 0x719b]);
    }
    let format: Vec<u8> = format.into_iter().flat_map(u16::to_le_bytes).collect();
    let [whole, of_data] = match header {
        Header::Streamed(lengths) => lengths,
        _ => [20 + format.len() + data.len(), data.len()].map(|len| len as u32),
    };
    let [whole, of_format, of_data] = [whole, format.len() as u32, of_data].map(u32::to_le_bytes);
    [&b"RIFF"[..], &whole, b"WAVEfmt ", &of_format, &format, b"data", &of_data, &data].concat()
}

#[test]
fn every_kind_of_wav_file_gives_the_same_signal() {
    use Header::{Extensible, Plain, Streamed};
    use Sample::{Float, Integer};

    let (ffmpeg, sox) = (Streamed([u32::MAX; 2]), Streamed([0x7fff_f024, 0x7fff_f000]));
    let tone = |at: usize, rate: usize, hertz: f64| 0.3 * (TAU * hertz * at as f64 / rate as f64).sin();
    let folder = tempdir().unwrap();
    for kind @ (rate, channels, sample, header) in [
        (16_000, 1, Integer(1), Plain),
        (8_000, 1, Integer(2), Plain),
        (44_100, 2, Integer(2), Plain),
        (48_000, 2, Integer(3), Extensible),
        (22_050, 1, Integer(3), Plain),
        (16_000, 6, Integer(4), Extensible),
        (96_000, 2, Float(4), Extensible),
        (16_000, 1, Float(4), Plain),
        (16_000, 2, Float(8), Plain),
        (44_100, 2, Integer(2), ffmpeg),
        (16_000, 1, Integer(2), sox),
    ] {
        // The channels differ by what their mean cancels. A tone above 8 kHz must not fold back.
        let value = |k: usize| {
            let (at, side) = (k / channels, if channels == 1 { 0.0 } else { [0.2, -0.2][k % 2] });
            tone(at, rate, 200.0) + side + if rate > 40_000 { tone(at, rate, 11_000.0) } else { 0.0 }
        };
        let (path, samples) =
            (folder.path().join("tone.wav"), (0..rate / 2 * channels).map(value).collect::<Vec<_>>());
        fs::write(&path, wav(&samples, rate as u32, channels as u16, sample, header)).unwrap();
        let found = read_wav(&path).unwrap();
        assert_eq!(found.len(), SAMPLE_RATE / 2, "{kind:?}");
        // Resampling may move the signal by half a sample, and blurs its ends.
        let allowed = if rate == SAMPLE_RATE { 0.004 } else { 0.013 };
        let error = |at: usize| (f64::from(found[at]) - tone(at, SAMPLE_RATE, 200.0)).abs();
        let worst = (500..found.len() - 500).map(error).fold(0.0, f64::max);
        assert!(worst < allowed, "{kind:?}: {worst}");
    }
}
