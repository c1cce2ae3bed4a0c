//! The Array API's functions and everyday NumPy, beside NumPy alone.

use tenshape::prelude::*;
use tenshape::{Ddof, meshgrid};

use super::{List, workloads};

pub const LIST: List = List {
    script: "scientific.py",
    uncompared: &[],
    targets: [1.0, 0.9],
    for_each: workloads! {
        inputs {
            x: f64 [Dyn];
            y: f64 [Dyn];
            single: f32 [Dyn];
            gaps: f64 [Dyn];
            table: f64 [Dyn, Dyn];
            m: f64 [Dyn, Dyn];
            holed: f32 [Dyn, Dyn];
            points: f64 [Dyn, Dyn];
            masses: f64 [Dyn];
            cube: f64 [Dyn, Dyn, Dyn];
            small: f64 [Dyn, Dyn];
            z: Complex<f64> [Dyn];
            ints: i64 [Dyn];
            narrow: i32 [Dyn];
            bytes: u8 [Dyn];
            counts: i64 [Dyn];
            rows: i64 [Dyn];
            columns: i64 [Dyn];
            times: f64 [Dyn];
            knots: f64 [Dyn];
            heights: f64 [Dyn];
        }

        // Elementwise
        shift_left = &ints << 3;
        shift_right_bytes = &bytes >> 2;
        shift_each = &ints >> &counts;
        copysign = x.copysign(&y);
        floor_divide = x.floor_divide(&y);
        floor_divide_ints = ints.floor_divide(7);
        floor_divide_i32 = narrow.floor_divide(7);
        remainder = x.remainder(0.7);
        remainder_ints = ints.remainder(&counts + 1);
        logaddexp = x.logaddexp(&y);
        nextafter = x.nextafter(&y);
        signbit = x.signbit();
        signbit_f32 = single.signbit();
        clip = x.clip(-1.0, 1.0);
        clip_tensors = x.clip(&y, &times);
        nan_to_num = gaps.nan_to_num();
        angle = z.angle();
        to_degrees = x.to_degrees();

        // Building and moving
        meshgrid = { let (a, b) = meshgrid((&knots, &heights)); a + b };
        eye_at = Tensor::<f64, _>::eye_at([500, 700], 2);
        linspace_exclusive = Tensor::linspace_exclusive(0.0, 1.0, x.len());
        logspace = Tensor::logspace(0.0, 3.0, x.len());
        repeat_each = x.repeat_each(0, &counts);
        roll_axes = m.roll_axes([0, 1], &[3, -5]);
        roll_flat = m.roll_flat(7);
        take_pairs = m.take_pairs(&rows, &columns);
        put_pairs = m.put_pairs(&rows, &columns, 1.0);
        fill_diagonal = { let mut m = m.copy(); m.fill_diagonal(0.0); m };
        unravel_index = rows.unravel_index([20, 5, 7]);
        diff_n = x.diff_n(0, 2);
        cumsum_with_initial = x.cumsum_with_initial(0);

        // Reductions
        trace_at = m.trace_at(2);
        count_nonzero = x.count_nonzero();
        count_nonzero_ints = counts.count_nonzero();
        count_nonzero_bytes = bytes.count_nonzero();
        count_nonzero_rows = m.count_nonzero_axis(1);
        norm_1 = x.vector_norm(1.0);
        norm_inf_rows = m.vector_norm_axis(1, f64::INFINITY);
        norm_3 = x.vector_norm(3.0);
        nansum = gaps.nansum();
        nanmean = gaps.nanmean();
        nanmean_columns = table.nanmean_axis(0);
        nanstd_columns = table.nanstd_axis(0, Ddof(1));
        nanvar_rows = holed.nanvar_axis(1, Ddof(0));
        nanmax = gaps.nanmax();
        nanmin_rows = holed.nanmin_axis(1);
        nanmax_columns = holed.nanmax_axis(0);
        nanargmax = gaps.nanargmax();
        nanmedian = gaps.nanmedian();
        nanquantile_columns = table.nanquantile_axis(0, 0.9);

        // Statistics and sets
        quantiles = x.quantiles([0.25, 0.5, 0.75]);
        quantiles_rows = m.quantiles_axis(1, [0.05, 0.95]);
        average = x.average(&times);
        average_points = points.average_axis(0, &masses);
        cov = m.cov();
        cov_points = points.transpose().cov();
        corrcoef_points = points.transpose().corrcoef();
        histogram = x.histogram(50).0;
        histogram_between = x.histogram_between(&knots);
        histogram_weighted = x.histogram_weighted(&knots, &y);
        bincount = rows.bincount(0);
        bincount_weighted = rows.bincount_weighted(&x, 0);
        unique_inverse = rows.unique_inverse().1;
        unique_all = x.unique_all().1;
        isin_ints = ints.isin(&ints.slice(s![..1000]));
        isin_few = counts.isin(&tensor![0, 2]);
        isin_floats = x.isin(&x.slice(s![..1000]));

        // Products and numerical methods
        vecdot_points = points.vecdot(&points);
        vecdot_rows = m.vecdot(&m);
        tensordot = cube.tensordot([2, 0], &cube, [0, 1]);
        kron = small.kron(&small);
        kron_blocks = m.slice(s![..200, ..200]).kron(&small.slice(s![..2, ..2]));
        interp = x.interp(&knots, &heights);
        interp_in_order = times.interp(&(&knots + 3.0), &heights);
        gradient = x.gradient(0, 0.1);
        gradient_columns = m.gradient(1, 0.1);
        gradient_uneven = x.gradient(0, &times);
        trapezoid = x.trapezoid(0, 0.1);
        trapezoid_uneven = x.trapezoid(0, &times);
        polyval = heights.slice(s![..6]).polyval(&x);
        polyfit = x.polyfit(&y, 3);
    },
};
