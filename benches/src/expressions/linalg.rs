//! Factorisations of large matrices and of batches of small ones. A name that ends in a size and `s` is a batch.

use tenshape::prelude::*;

use super::{List, workloads};

pub const LIST: List = List {
    script: "linalg.py",
    uncompared: &[],
    targets: [1.4, 0.7],
    for_each: workloads! {
        inputs {
            a: f64 [Dyn, Dyn];
            b: f64 [Dyn];
            many: f64 [Dyn, Dyn];
            a40: f64 [Dyn, Dyn];
            spd: f32 [Dyn, Dyn];
            lower: f64 [Dyn, Dyn];
            sym: f64 [Dyn, Dyn];
            tall: f64 [Dyn, Dyn];
            y: f64 [Dyn];
            m33: f32 [Dyn, Dyn, Dyn];
            s33: f32 [Dyn, Dyn, Dyn];
            m66: f64 [Dyn, Dyn, Dyn];
            v66: f64 [Dyn, Dyn, Dyn];
            small: f64 [Dyn, Dyn];
            a100: f32 [Dyn, Dyn];
            z: Complex<f64> [Dyn, Dyn];
            sym50: f64 [Dyn, Dyn];
            wide: f64 [Dyn, Dyn];
            spd8: f64 [Dyn, Dyn, Dyn];
            spd24: f64 [Dyn, Dyn, Dyn];
        }
        solve_500 = a.solve(&b);
        solve_many = a.solve(&many);
        inv_40 = a40.inv();
        inv_500 = a.inv();
        inv_3x3s = m33.inv();
        det_3x3s = m33.det();
        solve_6x6s = m66.solve(&v66);
        slogdet_500 = a.slogdet().1;
        cholesky_1000 = spd.cholesky();
        triangular = lower.solve_lower(&many);
        qr_tall = tall.qr().1.abs();
        lstsq = tall.lstsq(&y);
        eigh_200 = sym.eigh().0;
        svd_200 = sym.svd().1;
        svd_tall = tall.svd().1;
        eigh_3x3s = s33.eigh().0;
        svd_3x3s = m33.svd().1;
        matrix_exp_32 = small.matrix_exp();
        inv_101_f32 = a100.inv();
        inv_complex = z.inv();
        qr_500 = a.qr().1.abs();
        cholesky_8x8s = spd8.cholesky();
        cholesky_24x24s = spd24.cholesky();
        inv_24x24s = spd24.inv();
        qr_8x8s = spd8.qr().1.abs();
        eigh_8x8s = spd8.eigh().0;
        eigh_50 = sym50.eigh().0;
        eigvalsh_200 = sym.eigvalsh();
        svdvals_200 = sym.svdvals();
        eig_101 = a100.eig().0.abs().sort(0);
        pinv_wide = wide.pinv();
        matrix_power_101 = (&a100 / 20).matrix_power(10);
    },
};
