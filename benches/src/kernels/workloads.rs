//! What is timed, at which sizes, and on which inputs.

use anyhow::{Result, bail};
use num_traits::Float;
use serde::Serialize;

/// The side of the `1k` matrices at the standard size. Every other length scales with it.
pub const STANDARD: usize = 1024;

#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Op {
    Exp,
    Tanh,
    Sigmoid,
    Ln,
    Sin,
    Gelu,
    Add,
    /// A matrix plus a row.
    Bias,
    AddTransposed,
    /// A transposed copy.
    Transpose,
    /// `tanh(a * b + c) * 0.5`.
    Chain,
    Sum,
    SumAxis0,
    SumAxis1,
    Argmax,
    Softmax,
    LayerNorm,
    Matmul,
    BatchMatmul,
    Matmul4x4,
    Add3,
}

#[derive(Clone)]
pub struct Workload {
    pub name: &'static str,
    pub group: &'static str,
    pub op: Op,
    pub shapes: Vec<Vec<usize>>,
}

/// The elements of an operand in row-major order, or of a result.
pub struct Values<T> {
    pub dims: Vec<usize>,
    pub elements: Vec<T>,
}

/// Every workload, with matrices of the given `side` where the standard ones have 1024.
pub fn all(side: usize) -> Vec<Workload> {
    // Rounding away from the standard length keeps an awkward side awkward: 1023 turns 64 into 63.
    let scale = |len: usize| {
        if side < STANDARD { (len * side / STANDARD).max(1) } else { (len * side).div_ceil(STANDARD) }
    };
    let vector = |root: usize| vec![scale(root).pow(2)];
    let square = |len: usize| vec![scale(len); 2];
    let (matrix, row) = (|| square(1024), || vec![side]);
    let heads = vec![vec![12, scale(128), scale(32)], vec![12, scale(32), scale(128)]];
    let rows = [
        // First, or malloc may hand it a hole that another left, and spare some libraries the page faults.
        ("add_16m", "elementwise", Op::Add, vec![vector(4096); 2]),
        ("exp_64k", "unary", Op::Exp, vec![vector(256)]),
        ("tanh_64k", "unary", Op::Tanh, vec![vector(256)]),
        ("sigmoid_64k", "unary", Op::Sigmoid, vec![vector(256)]),
        ("ln_64k", "unary", Op::Ln, vec![vector(256)]),
        ("sin_64k", "unary", Op::Sin, vec![vector(256)]),
        ("gelu_64k", "unary", Op::Gelu, vec![vector(256)]),
        ("add_64k", "elementwise", Op::Add, vec![vector(256); 2]),
        ("bias_1k", "elementwise", Op::Bias, vec![matrix(), row()]),
        ("add_transposed_1k", "elementwise", Op::AddTransposed, vec![matrix(); 2]),
        ("transpose_1k", "elementwise", Op::Transpose, vec![matrix()]),
        ("chain_4m", "elementwise", Op::Chain, vec![vector(2048); 3]),
        ("sum_1m", "reduce", Op::Sum, vec![vector(1024)]),
        ("sum_axis0_1k", "reduce", Op::SumAxis0, vec![matrix()]),
        ("sum_axis1_1k", "reduce", Op::SumAxis1, vec![matrix()]),
        ("argmax_1m", "reduce", Op::Argmax, vec![vector(1024)]),
        ("softmax_1k", "rows", Op::Softmax, vec![matrix()]),
        ("layernorm_1k", "rows", Op::LayerNorm, vec![matrix(), row(), row()]),
        ("matmul_64", "matmul", Op::Matmul, vec![square(64); 2]),
        ("matmul_256", "matmul", Op::Matmul, vec![square(256); 2]),
        ("matmul_1024", "matmul", Op::Matmul, vec![matrix(); 2]),
        ("bmm_heads", "matmul", Op::BatchMatmul, heads),
        ("matmul_4x4", "tiny", Op::Matmul4x4, vec![vec![4, 4]; 2]),
        ("add_3", "tiny", Op::Add3, vec![vec![3]; 2]),
    ];
    rows.into_iter().map(|(name, group, op, shapes)| Workload { name, group, op, shapes }).collect()
}

/// The workloads with one of the names or groups, or all if none is given.
pub fn chosen(names: &[String], side: usize) -> Result<Vec<Workload>> {
    let mut all = all(side);
    if let Some(name) = names.iter().find(|name| !all.iter().any(|workload| workload.is(name))) {
        let known: Vec<_> =
            all.iter().map(|workload| format!("{} ({})", workload.name, workload.group)).collect();
        bail!("there is no workload or group {name:?}; choose from {}", known.join(", "));
    }
    all.retain(|workload| names.is_empty() || names.iter().any(|name| workload.is(name)));
    Ok(all)
}

impl Workload {
    /// Whether it has this name or group. The group `large` is all but the tiny ones.
    pub fn is(&self, name: &str) -> bool {
        name == self.name || name == self.group || (name == "large" && self.group != "tiny")
    }

    /// The multiplications of a product, or else the elements of the first operand.
    pub fn work(&self) -> f64 {
        let columns = if self.group == "matmul" { self.shapes[1][self.shapes[1].len() - 1] } else { 1 };
        self.shapes[0].iter().product::<usize>() as f64 * columns as f64
    }

    /// Seeded operands, uniform from -3 to 3, or from 0.1 to 6.1 for a logarithm.
    pub fn inputs<T: Float>(&self) -> Vec<Values<T>> {
        let (mut random, least) = (fastrand::Rng::with_seed(0), if self.op == Op::Ln { 0.1 } else { -3.0 });
        let operand = |dims: &Vec<usize>| {
            let element = |_| T::from(least + 6.0 * random.f64()).expect("every float holds it");
            Values {
                dims: dims.clone(),
                elements: (0..dims.iter().product::<usize>()).map(element).collect(),
            }
        };
        self.shapes.iter().map(operand).collect()
    }
}

impl Values<f64> {
    pub fn widened(dims: &[usize], elements: impl IntoIterator<Item = impl num_traits::ToPrimitive>) -> Self {
        let elements = elements.into_iter().map(|element| element.to_f64().expect("every number has an f64"));
        Self { dims: dims.to_vec(), elements: elements.collect() }
    }

    /// Fails unless every element is within `tolerance` of the peer's, relative to that one's size plus the
    /// mean size. The mean allows for sums that cancel.
    pub fn check_against(&self, peer: &Self, tolerance: f64) -> Result<()> {
        if self.dims != peer.dims || self.elements.len() != peer.elements.len() {
            bail!("the shapes are {:?} and {:?}", self.dims, peer.dims);
        }
        let mean =
            peer.elements.iter().map(|element| element.abs()).sum::<f64>() / peer.elements.len() as f64;
        let close = |(ours, theirs): (&f64, &f64)| {
            mean.is_finite() && (ours - theirs).abs() <= tolerance * (theirs.abs() + mean)
        };
        match self.elements.iter().zip(&peer.elements).position(|pair| !close(pair)) {
            Some(at) => bail!("element {at} is {} and {}", self.elements[at], peer.elements[at]),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_result_is_refused() {
        let check = |dims: &[usize], ours: [f64; 2]| {
            Values::widened(dims, ours).check_against(&Values::widened(&[2], [1.0, 2.0]), 1e-4)
        };
        assert!(check(&[2], [1.00001, 2.0]).is_ok());
        assert_eq!(check(&[2], [1.0, 2.01]).unwrap_err().to_string(), "element 1 is 2.01 and 2");
        assert!(check(&[2], [f64::NAN, 2.0]).is_err());
        assert!(check(&[1, 2], [1.0, 2.0]).is_err());
    }

    #[test]
    fn awkward_sides_stay_awkward() {
        let side = |side| chosen(&["matmul_64".to_owned()], side).unwrap()[0].shapes[0][0];
        assert_eq!([1000, 1023, 1024, 1025].map(side), [62, 63, 64, 65]);
    }
}
