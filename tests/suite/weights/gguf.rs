//! GGUF files that the `gguf` package wrote.
#![allow(unsafe_code)]

use std::io::{Cursor, Seek, SeekFrom};

use tenshape::Gguf;

use super::*;

const EVERYTHING: &str = "tests/data/weights/everything.gguf";

#[test]
fn every_format_is_read_in_every_way() {
    let mut bytes = std::fs::read(EVERYTHING).unwrap();
    // Version 2 differs only in having no big-endian form. This copy also starts in the middle of its reader.
    bytes[4] = 2;
    let mut reader = Cursor::new([b"odd", &bytes[..]].concat());
    reader.seek(SeekFrom::Start(3)).unwrap();
    // SAFETY: nothing writes to this file.
    let mapped = unsafe { Gguf::map(EVERYTHING) };
    let counts = Tensor::from_vec(shape![2, 3, 4], (0..24).map(|count| count as f32).collect()).unwrap();
    for file in [Gguf::load(EVERYTHING), mapped, Gguf::read(reader)].map(Result::unwrap) {
        for format in QUANTIZED {
            let weight: Quantized<shape![2, 512]> = file.extract(&format.to_string()).unwrap();
            assert_eq!(
                (weight.format(), bits(&weight.dequantize())),
                (format, bits(&recorded(format).values))
            );
        }
        for format in PLAIN {
            let weight: Quantized<shape![2, 3, 4]> = file.extract(&format.to_string()).unwrap();
            assert_eq!((weight.format(), &weight.dequantize()), (format, &counts));
        }
        assert_eq!(file.extract::<Tensor<f16, shape![2, 3, 4]>>("F16").unwrap(), counts.cast::<f16>());
    }
}

#[test]
fn a_struct_loads_in_one_call() {
    #[derive(Debug, Tensors)]
    struct Block {
        #[tensors(rename = "ffn_norm.weight")]
        gain: Tensor<f32, shape![64]>,
        #[tensors(rename = "ffn_up.weight")]
        up: Quantized<shape![4, 64]>,
    }
    #[derive(Debug, Tensors)]
    struct Model<Table> {
        blk: Vec<Block>,
        #[tensors(rename = "token_embd.weight")]
        table: Table,
        #[tensors(rename = "output.weight")]
        head: Option<Weight>,
    }
    let file = Gguf::load("tests/data/weights/tiny.gguf").unwrap();
    let model: Model<Weight> = file.extract("").unwrap();
    assert!(model.blk.iter().map(|block| (block.gain[0], block.up.format())).eq([(1.0, Q4_0), (2.0, BF16)]));
    assert!(model.table.dims() == [3, 64] && model.head.is_none());
    let error = file.extract::<Model<Matrix>>("").unwrap_err().to_string();
    assert!(
        error.contains("tiny.gguf: `token_embd.weight`: it is stored as Q8_0; load it as a `Quantized`"),
        "{error}"
    );
}

#[test]
fn metadata_is_read_as_any_type_that_holds_it() {
    let file = Gguf::load(EVERYTHING).unwrap();
    for bits in [8, 16, 32, 64] {
        assert_eq!(file.get::<u64>(&format!("u{bits}")).unwrap(), u64::MAX >> (64 - bits));
        assert_eq!(file.get::<i64>(&format!("i{bits}")).unwrap(), i64::MIN >> (64 - bits));
    }
    assert_eq!((file.get::<f32>("f32").unwrap(), file.get::<f64>("f64").unwrap()), (0.1, 0.1));
    assert_eq!((file.get("bool").unwrap(), file.get("absent").unwrap()), (Some(true), None::<bool>));
    assert_eq!(file.get::<String>("general.architecture").unwrap(), "none");
    assert_eq!(file.get::<Vec<f64>>("scores").unwrap(), [0.5, -1.5]);
    assert_eq!(file.get::<Vec<Vec<i8>>>("nested").unwrap(), [vec![1, -2], vec![3]]);
    assert_eq!(file.get::<Vec<&[u8]>>("raw").unwrap(), [&b"ok"[..], b"\xff"]);
    assert_eq!(file.keys().len(), 16);

    for (error, wanted) in [
        (file.get::<u8>("absent").unwrap_err(), "the metadata has no key `absent`"),
        (file.get::<usize>("i8").unwrap_err(), "key `i8`: -128 does not fit usize"),
        (file.get::<Option<u32>>("f32").unwrap_err(), "key `f32`: expected an integer, but found f32"),
        (file.get::<&str>("raw").unwrap_err(), "key `raw`: expected a string, but found an array"),
        (file.get::<Vec<bool>>("bool").unwrap_err(), "key `bool`: expected an array, but found a bool"),
        (file.get::<Vec<&str>>("raw").unwrap_err(), "key `raw`: member [1]: the string is not UTF-8"),
    ] {
        assert!(error.to_string().starts_with(&format!("get: {EVERYTHING}: {wanted}")), "{error}");
    }
}

#[test]
#[cfg(all(target_os = "linux", target_endian = "little"))]
fn mapping_touches_no_page_of_the_tensors() {
    use super::damaged_gguf::{described, header};

    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let tensors = [described("0", &[4096, 8192], 8, 0), described("1", &[4096, 4096], 30, 34 << 20)];
    std::fs::write(&path, header(&[], &tensors)).unwrap();
    std::fs::File::options().write(true).open(&path).unwrap().set_len(67 << 20).unwrap();
    // SAFETY: nothing else knows of this file.
    let weights: Vec<Weight> = unsafe { Gguf::map(&path) }.unwrap().extract("").unwrap();

    let maps = std::fs::read_to_string("/proc/self/smaps").unwrap();
    let own = maps.split_once(path.file_name().unwrap().to_str().unwrap()).unwrap().1;
    let resident = own.split_whitespace().skip_while(|&word| word != "Rss:").nth(1).unwrap();
    // The system maps some neighbours of the header's page, up to one huge page.
    assert!(resident.parse::<usize>().unwrap() <= 2048, "{resident} kB are resident");
    assert_eq!(weights[1].take(0, &tensor![4095]).sum().item(), 0.0);
}
