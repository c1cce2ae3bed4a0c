use tenshape::nn::Linear;

use super::*;

fn quietly(on: &impl Backend, last_epoch: usize, checkpoint: &Path) -> Result<i64, Box<dyn Error>> {
    run(on, last_epoch, checkpoint, &ProgressBar::hidden(), &mut io::sink())
}

#[test]
fn it_learns_and_a_resumed_run_has_the_same_bits() {
    let folder = tempfile::tempdir().unwrap();
    let [unbroken, resumed] = ["unbroken", "resumed"].map(|name| folder.path().join(name));
    let right = quietly(&Cpu, 2, &unbroken).unwrap();
    assert!(right >= 260, "{right} of 297");

    let mut out = Vec::new();
    quietly(&Cpu, 1, &resumed).unwrap();
    assert_eq!(run(&Cpu, 2, &resumed, &ProgressBar::hidden(), &mut out).unwrap(), right);
    let out = String::from_utf8(out).unwrap();
    assert!(out.contains("after epoch 1 of 15\nepoch: 2,"), "{out}");
    for extension in ["", "loss.svg"] {
        let [a, b] = [&unbroken, &resumed].map(|path| fs::read(path.with_extension(extension)).unwrap());
        assert!(a == b, "the files that end in {extension:?} differ");
    }
}

#[cfg(feature = "gpu")]
#[test]
fn a_run_from_the_cpu_goes_on_on_the_gpu() {
    let folder = tempfile::tempdir().unwrap();
    let checkpoint = folder.path().join("digits.safetensors");
    let before = quietly(&Cpu, 1, &checkpoint).unwrap();
    let after = quietly(&backend().unwrap(), 2, &checkpoint).unwrap();
    assert!(after > before && after >= 260, "{before} and then {after} of 297");
}

#[test]
fn a_checkpoint_of_another_model_is_refused_and_kept() {
    #[derive(Tensors)]
    struct Other {
        output: Linear<f32, shape![64, 10]>,
    }
    let folder = tempfile::tempdir().unwrap();
    let checkpoint = folder.path().join("other.safetensors");
    let other = Other { output: Linear::new(shape![64, 10], &mut Generator::new(0)) };
    AdamW::new(&other, 0.1).save_checkpoint(&checkpoint, &other, &()).unwrap();
    let before = fs::read(&checkpoint).unwrap();

    let error = quietly(&Cpu, 1, &checkpoint).unwrap_err().to_string();
    assert!(error.contains("`output.weight`: expected shape [10, 512], but found [10, 64]"), "{error}");
    assert!(fs::read(&checkpoint).unwrap() == before);
}

#[test]
fn the_curve_leaves_out_what_it_cannot_show() {
    let svg =
        curve::svg(&tensor![[0.5, f32::NAN], [0.0, 0.25], [0.125, f32::INFINITY]].into_shape()).unwrap();
    assert_eq!(svg.matches("<circle").count(), 3);
    assert!(svg.contains("training") && svg.contains("cross-entropy"));
}
