//! The steps of a language model. The peers multiply by `f32` weights, which is their fastest way on most processors.

use tenshape::Mask;
use tenshape::prelude::*;

use super::{List, workloads};

pub const LIST: List = List {
    script: "language.py",
    uncompared: &[],
    targets: [1.4, 0.9],
    for_each: workloads! {
        inputs {
            token: f32 [Dyn, Dyn];
            eight: f32 [Dyn, Dyn];
            prompt: f32 [Dyn, Dyn];
            head: f32 [Dyn, Dyn] => head.cast::<bf16>();
            up: f32 [Dyn, Dyn] => up.cast::<f16>();
            gain: f32 [Dyn];
            q: f32 [Dyn, Dyn, Dyn, Dyn];
            k: f32 [Dyn, Dyn, Dyn, Dyn];
            v: f32 [Dyn, Dyn, Dyn, Dyn];
            last: f32 [Dyn, Dyn, Dyn, Dyn];
            heads: f32 [Dyn, Dyn, Dyn, Dyn];
        }

        bf16_one_token = token.linear(&head);
        bf16_eight_tokens = eight.matmul(&head.transpose());
        f16_prompt = prompt.linear(&up);
        rms_norm = prompt.rms_norm(&gain, 1e-5);
        causal_1024 = q.attention(&k, &v, Mask::Causal);
        decode_1024 = last.attention(&k, &v, Mask::Causal);
        encoder_128 = heads.attention(&heads, &heads, Mask::None);
    },
};
