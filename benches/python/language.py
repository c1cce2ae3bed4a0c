"""The inputs of the suite of language models' steps, and the peers' sides."""

import expressions

INPUTS = {
    "token": "u(1, 576)",
    "eight": "u(8, 576)",
    "prompt": "u(512, 576)",
    # These hold values that `bf16` and `f16` have.
    "head": "(u(49_152, 576).view(np.uint32) & 0xFFFF0000).view(np.float32)",
    "up": "u(1536, 576).astype(np.float16).astype(np.float32)",
    "gain": "u(576)",
    "q": "u(1, 9, 1024, 64) / 3",
    "k": "u(1, 3, 1024, 64) / 3",
    "v": "u(1, 3, 1024, 64)",
    "last": "u(1, 9, 1, 64) / 3",
    "heads": "u(8, 12, 128, 32) / 3",
}

# The keys are those of `src/expressions/language.rs`.
WORKLOADS: expressions.Workloads = {
    "bf16_one_token": ("token @ head.T", "F.linear(token, head)"),
    "bf16_eight_tokens": ("eight @ head.T", "F.linear(eight, head)"),
    "f16_prompt": (None, "F.linear(prompt, up)"),
    "rms_norm": (None, "F.rms_norm(prompt, (576,), gain, 1e-5)"),
    "causal_1024": (None, "F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)"),
    "decode_1024": (None, "F.scaled_dot_product_attention(last, k, v, enable_gqa=True)"),
    "encoder_128": (None, "F.scaled_dot_product_attention(heads, heads, heads)"),
}

if __name__ == "__main__":
    expressions.serve(INPUTS, WORKLOADS)
