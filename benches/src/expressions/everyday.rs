//! The ops that ported programs spend their time on, at their shapes and dtypes.

use tenshape::prelude::*;

use super::{List, workloads};

pub const LIST: List = List {
    script: "everyday.py",
    // Random numbers differ between libraries, and NumPy's quotient of integers rounds down.
    uncompared: &["uniform", "int_div"],
    targets: [1.8, 0.9],
    for_each: workloads! {
        inputs {
            x: f32 [Dyn];
            p: f32 [Dyn];
            v: f32 [Dyn];
            w: f32 [Dyn];
            m: f32 [Dyn, Dyn];
            col: f32 [Dyn, Dyn];
            grid: f32 [Dyn, Dyn];
            pts: f32 [Dyn, Dyn];
            o3: f32 [Dyn];
            rot: f32 [Dyn, Dyn];
            ten: f32 [Dyn, Dyn];
            nchw: f32 [Dyn, Dyn, Dyn, Dyn];
            img: u8 [Dyn, Dyn, Dyn];
            ints: i32 [Dyn];
            hv: f16 [Dyn];
            z: Complex<f32> [Dyn];
            mask: bool [Dyn];
            table: f32 [Dyn, Dyn];
            ids: i64 [Dyn];
            perm: i64 [Dyn];
            bins: i64 [Dyn];
            zeros: f32 [Dyn];
            edges: f32 [Dyn];
            logits: f32 [Dyn];
            big: f32 [Dyn, Dyn];
            r4k: f32 [Dyn];
            tall: f32 [Dyn, Dyn];
            m33: f32 [Dyn, Dyn, Dyn];
            d512: f64 [Dyn, Dyn];
            z256: Complex<f32> [Dyn, Dyn];
            i256: i32 [Dyn, Dyn];
            s100: f32 [Dyn];
        }
        // Elementwise
        sqrt = p.sqrt();
        pow_number = p.pow(2.5);
        pow_tensor = p.pow(&x);
        cube = x.pow(3);
        atan2 = x.atan2(&p);
        greater = v.greater(0.0);
        select = mask.select(&v, &w);
        u8_to_f32 = img.cast::<f32>();
        f32_to_i32 = v.cast::<i32>();
        f32_to_f16 = v.cast::<f16>();
        f16_add = &hv + &hv;
        int_div = &ints / 7;
        int_plus_float = &ints + &v;
        complex_mul = &z * &z;
        complex_abs = z.abs();
        points_minus_one = &pts - &o3;
        times_column = &m * &col;
        every_second = v.slice(s![..;2]) + w.slice(s![1..;2]);
        stencil = grid.slice(s![..-2, 1..-1]) + grid.slice(s![2.., 1..-1]) + grid.slice(s![1..-1, ..-2]) + grid.slice(s![1..-1, 2..]);
        small_chain = (&s100 * 2.0 + &s100).sum();
        // Moving data
        hwc_to_chw = img.permute([2, 0, 1]).contiguous();
        nchw_to_nhwc = nchw.permute([0, 2, 3, 1]).contiguous();
        transposed_to_vec = Tensor::from_vec([m.len()], m.transpose().to_vec()).expect("the length is right");
        mirror_image = img.flip(1).contiguous();
        concat_columns = pts.concat(1, &pts);
        pad = nchw.pad(&[(0, 0), (0, 0), (1, 1), (1, 1)], Pad::Constant(0.0));
        roll = m.roll(1, 3);
        tril = m.tril(0);
        take_rows = table.take(0, &ids);
        take_scattered = v.take(0, &perm);
        index_add = zeros.index_add(0, &bins, &v);
        filter = v.filter(&mask);
        nonzero = mask.nonzero();
        // Reductions and scans
        sum_of_3 = pts.sum_axis(1);
        mean_of_points = pts.mean_axis(0);
        norm_of_3 = pts.norm_axis(1);
        max_rows = m.max_axis(1);
        argmax_of_10 = ten.argmax_axis(1);
        argmax_columns = m.argmax_axis(0);
        var_columns = m.var_axis(0, 0);
        channel_means = nchw.mean_axis((Axis::<0>, Axis::<2>, Axis::<3>));
        count_true = mask.sum();
        u8_sum = img.sum();
        cumsum = v.cumsum(0);
        logsumexp_rows = m.logsumexp_axis(1);
        softmax_of_10 = ten.softmax(1);
        softmax_columns = m.softmax(0);
        // Order
        sort = v.sort(0);
        sort_rows = m.sort(1);
        argsort = v.argsort(0);
        top_50 = logits.top_k(0, 50).0;
        median = v.median();
        unique = ints.unique_counts().1;
        searchsorted = edges.searchsorted(&v);
        // Products
        dot = v.dot(&w);
        matvec = big.matmul(&r4k);
        vecmat = r4k.matmul(&big);
        rotate_points = pts.matmul(&rot);
        gram = tall.transpose().matmul(&tall);
        batched_3x3 = m33.matmul(&m33);
        f64_512 = d512.matmul(&d512);
        complex_256 = z256.matmul(&z256);
        int_256 = i256.matmul(&i256);
        row_dots = einsum!("ij,ij->i", &tall, &tall);
        // Random numbers
        uniform = Tensor::<f32, _>::uniform([1 << 20], 0.0..1.0, &mut Generator::new(0));
    },
};
