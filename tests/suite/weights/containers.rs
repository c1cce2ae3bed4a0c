//! Quantised weights as fields.

use super::*;
use crate::common::layouts::on_each_backend;

on_each_backend!(a_struct_moves_and_trains_around_its_weights);

#[derive(Tensors)]
#[tensors(derive(Clone, Debug))]
struct Adapted<B: Backend = Cpu> {
    base: Weight,
    extra: Matrix<f32, B>,
}

fn adapted(format: BlockFormat) -> Adapted {
    Adapted { base: noise(4, 256, 1).quantize(format), extra: noise(4, 256, 2) }
}

#[track_caller]
fn assert_same(found: &Weight, wanted: &Weight) {
    assert_eq!((found.format(), found.dims()), (wanted.format(), wanted.dims()));
    assert!(found.dequantize() == wanted.dequantize(), "{found:?}");
}

#[test]
fn blocks_are_listed_as_bytes_under_their_format() {
    let model = (adapted(Q4_K).base, adapted(BF16).base);
    let listed = model.tensors();
    let described = Vec::from_iter(listed.iter().map(|x| (x.path(), x.dtype(), x.dims())));
    assert_eq!(described, [("0.Q4_K", DType::U8, &[4, 144][..]), ("1", DType::BF16, &[4, 256])]);
    assert_eq!(format!("{:?}", model.0), "Quantized { format: Q4_K, shape: [4, 256] }");
    static_assertions::assert_impl_all!(Weight: Send, Sync, Unpin);
}

#[test]
fn mapping_never_changes_a_weight() {
    for format in [Q4_0, F32] {
        let model = (adapted(format), tensor![u8: 1]);
        let mapped = model.map_tensors::<f32>(|x| x * 2.0).map_tensors::<u8>(|x| x + 1);
        assert_same(&mapped.0.base, &model.0.base);
        assert_eq!((mapped.0.extra, mapped.1), (&model.0.extra * 2.0, tensor![u8: 2]));
        let error = model.0.base.try_map_tensors::<f32>(|x| x * 2.0).unwrap_err();
        assert!(error.to_string().contains("only quantised weights"), "{error}");
    }
}

fn a_struct_moves_and_trains_around_its_weights<B: Backend>(on: &B) {
    for format in [Q5_1, F16] {
        let (model, x) = (adapted(format).to(on), noise(2, 256, 3));
        assert_same(&vec![model.base.clone()].to(on)[0], &model.base);
        let (_, slope) = value_and_grad(&model, |m| (x.linear(&m.extra) * x.linear(&m.base)).sum());
        assert_eq!(slope.base.dequantize(), noise(4, 256, 0) * 0.0);
        assert_eq!(x.linear(&slope.base), noise(2, 4, 0) * 0.0);
        let wanted = reference(&x.linear(&model.base).transpose(), &x.transpose());
        assert_within(&slope.extra.to_cpu(), &wanted, 1e-4, format);

        let stepped = model.zip_tensors::<f32>(&slope, |p, g| p - g).to_cpu();
        assert_same(&stepped.base, &model.base);
        assert_eq!(stepped.extra, (&model.extra - &slope.extra).to_cpu());
    }
}

#[cfg(all(feature = "safetensors", not(target_family = "wasm")))]
mod files {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn every_format_is_saved_and_loaded_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model.safetensors");
        let model = Vec::from_iter(QUANTIZED.into_iter().chain(PLAIN).map(adapted));
        model.save_safetensors(&path).unwrap();

        let archive = Archive::load_safetensors(&path).unwrap();
        let like = archive.extract_like("", &vec![adapted(Q8_0); 11]).unwrap();
        for loaded in [Vec::<Adapted>::load_safetensors(&path).unwrap(), like] {
            assert_eq!(loaded.len(), 11);
            loaded.iter().zip(&model).for_each(|(loaded, saved)| assert_same(&loaded.base, &saved.base));
        }
        let by_name: BTreeMap<String, Weight> = archive.extract("1").unwrap();
        assert!(by_name.keys().eq(["base", "extra"]));
        assert_same(&archive.extract::<Option<Weight>>("1.base").unwrap().unwrap(), &model[1].base);
    }

    #[test]
    fn a_weight_that_does_not_fit_is_named() {
        let mut archive = Archive::new();
        archive.insert("m", &adapted(Q4_0)).unwrap();
        let fault = |error: tenshape::Error| error.to_string().split_once("`: ").unwrap().1.to_owned();
        assert_eq!(
            fault(archive.extract::<Quantized<shape![4, 128]>>("m.base").unwrap_err()),
            "the tensor: expected shape [4, 128], but found [4, 256]"
        );
        assert_eq!(
            fault(archive.extract::<Matrix>("m.base").unwrap_err()),
            "the tensor: it is stored as Q4_0; load it as a `Quantized`, or dequantise it with `convert_floats`"
        );
        assert_eq!(
            archive.clone().convert_floats().extract::<Matrix>("m.base").unwrap(),
            adapted(Q4_0).base.dequantize()
        );
        assert!(archive.extract_like("m.base", &noise(3, 256, 0).quantize(Q4_0)).is_err());
        assert_eq!(fault(archive.extract::<Weight>("m.other").unwrap_err()), "the tensor is missing");

        archive.insert("m", &adapted(F16)).unwrap();
        archive.insert("ragged.Q4_0", &Tensor::<u8, _>::zeros(shape![2, 19])).unwrap();
        archive.insert("signed.Q4_0", &Tensor::<i8, _>::zeros(shape![2, 18])).unwrap();
        archive.insert("integers", &tensor![[1]]).unwrap();
        for (name, words) in [
            ("m.base", "stored both as Q4_0 and in another format"),
            ("ragged", "a Q4_0 block has 18 bytes"),
            ("signed", "Q4_0 is stored as u8, but found i8"),
            ("integers", "quantised blocks, but found i32"),
        ] {
            let error = archive.extract::<Weight>(name).unwrap_err();
            assert!(error.to_string().contains(words), "{error}");
        }
    }
}
