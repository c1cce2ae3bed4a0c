"""Writes examples/llama/tests/data: a tiny random Llama in two formats, and what transformers makes of it and of SmolLM2.

Needs PyTorch, transformers and gguf.
"""

import json
from pathlib import Path
from typing import Any

import gguf
import torch
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast
from transformers.convert_slow_tokenizer import generate_merges

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
DATA = Path(__file__).parent.parent / "examples/llama/tests/data"
TINY = DATA / "tiny"

SPECIAL = ["<unk>", "<s>", "</s>"]
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
MERGED = ["▁t", "he", "at", "in", "▁the", "▁c", "▁s", "on", "▁cat", "▁on", "▁m", "▁mat", "▁sat", "ng", "ing"]
PIECES = [*MERGED, "▁▁", "th", *"▁aceghimnost."]
TOKENS = SPECIAL + BYTES + PIECES
SCORES = [0.0] * (len(SPECIAL) + len(BYTES)) + [-float(rank) for rank in range(len(PIECES))]
TEXTS = ["the cat sat on the mat.", "  nothing  is\nthin", "né 🦀</s>the end"]
# Needs trimmed blocks, a method of Python's strings, and both special tokens.
TEMPLATE = """{{ bos_token }}
{%- for message in messages %}
    {% if message.role == 'system' %}
        {{- raise_exception('no system message, please') }}
    {% endif %}
[{{ message['role'] | upper }}] {{ message.content.strip() + eos_token }}
{% endfor %}
{% if add_generation_prompt %}
[ASSISTANT]{% endif %}"""


def tiny_tokenizer() -> Any:
    """A tokenizer in the form of TinyLlama's."""
    vocabulary = {token: number for number, token in enumerate(TOKENS)}
    merges = generate_merges(vocabulary, dict(zip(TOKENS, SCORES, strict=True)))
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    start, text = {"SpecialToken": {"id": "<s>", "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}
    layout = {
        "added_tokens": [
            {"id": vocabulary[token], "content": token, "special": True} | flags for token in SPECIAL
        ],
        "normalizer": {
            "type": "Sequence",
            "normalizers": [
                {"type": "Prepend", "prepend": "▁"},
                {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
            ],
        },
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [start, text],
            "pair": [start, text, {"Sequence": {"id": "B", "type_id": 1}}],
            "special_tokens": {"<s>": {"id": "<s>", "ids": [1], "tokens": ["<s>"]}},
        },
        "decoder": {
            "type": "Sequence",
            "decoders": [
                {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
                {"type": "ByteFallback"},
                {"type": "Fuse"},
                {"type": "Strip", "content": " ", "start": 1, "stop": 0},
            ],
        },
        "model": {"type": "BPE", "byte_fallback": True, "vocab": vocabulary, "merges": merges},
    }
    path = TINY / "tokenizer.json"
    path.write_text(json.dumps(layout, ensure_ascii=False) + "\n")
    special = {"bos_token": "<s>", "eos_token": "</s>"}
    (TINY / "tokenizer_config.json").write_text(json.dumps(special) + "\n")
    (TINY / "chat_template.jinja").write_text(TEMPLATE)
    return PreTrainedTokenizerFast(tokenizer_file=str(path), chat_template=TEMPLATE, **special)


def tiny_model() -> Any:
    """All that SmolLM2 lacks: shards, an untied output, Llama 3's rope, and heads wider than their share."""
    rope = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "original_max_position_embeddings": 64}
    config = LlamaConfig(
        vocab_size=len(TOKENS),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=16,
        max_position_embeddings=600,
        rope_parameters=rope | {"low_freq_factor": 1.0, "high_freq_factor": 4.0},
        tie_word_embeddings=False,
    )
    torch.manual_seed(0)
    model = LlamaForCausalLM(config)
    for weight in model.parameters():
        torch.nn.init.normal_(weight, mean=float(weight.ndim == 1), std=0.2)
    model.bfloat16().save_pretrained(TINY, max_shard_size="50KB")
    return LlamaForCausalLM.from_pretrained(TINY, dtype=torch.float32)


def write_gguf(model: Any) -> None:
    config = model.config
    out = gguf.GGUFWriter(DATA / "tiny.gguf", "llama")
    out.add_context_length(config.max_position_embeddings)
    out.add_embedding_length(config.hidden_size)
    out.add_feed_forward_length(config.intermediate_size)
    out.add_block_count(config.num_hidden_layers)
    out.add_head_count(config.num_attention_heads)
    out.add_head_count_kv(config.num_key_value_heads)
    out.add_key_length(config.head_dim)
    out.add_value_length(config.head_dim)
    out.add_rope_dimension_count(config.head_dim)
    out.add_layer_norm_rms_eps(config.rms_norm_eps)
    out.add_rope_freq_base(config.rope_parameters["rope_theta"])

    kinds = gguf.TokenType
    out.add_tokenizer_model("llama")
    out.add_token_list(TOKENS)
    out.add_token_scores(SCORES)
    out.add_token_types(
        [kinds.UNKNOWN, kinds.CONTROL, kinds.CONTROL]
        + [kinds.BYTE] * len(BYTES)
        + [kinds.NORMAL] * len(PIECES)
    )
    out.add_bos_token_id(1)
    out.add_eos_token_id(2)
    out.add_chat_template(TEMPLATE)

    plain = config.rope_parameters["rope_theta"] ** (-torch.arange(0, config.head_dim, 2) / config.head_dim)
    out.add_tensor("rope_freqs.weight", (plain / model.model.rotary_emb.inv_freq).numpy())
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weight in model.state_dict().items():
        if "q_proj" in name or "k_proj" in name:
            # Within each head, the two halves are interleaved.
            weight = (
                weight.reshape(-1, 2, config.head_dim // 2, config.hidden_size).transpose(1, 2).flatten(0, 2)
            )
        kind = gguf.GGMLQuantizationType.F32 if weight.ndim == 1 else gguf.GGMLQuantizationType.BF16
        stored = gguf.quantize(weight.numpy(), kind)
        out.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored, raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def greedy(model: Any, tokenizer: Any, prompt: str, *, raw: bool) -> dict[str, Any]:
    chat = [{"role": "user", "content": prompt}]
    ids = (tokenizer(prompt) if raw else tokenizer.apply_chat_template(chat, add_generation_prompt=True))[
        "input_ids"
    ]
    new = model.generate(torch.tensor([ids]), do_sample=False, max_new_tokens=16)[0, len(ids) :].tolist()
    text = tokenizer.decode(new, skip_special_tokens=True)
    return {"prompt": prompt, "ids": ids, "new": new, "text": text}


def main() -> None:
    TINY.mkdir(parents=True, exist_ok=True)
    tokenizer, model = tiny_tokenizer(), tiny_model()
    write_gguf(model)
    # Longer than one chunk of a prompt.
    ids, positions = [at * at % len(TOKENS) for at in range(530)], [0, 100, 512, 529]
    logits = model(torch.tensor([ids])).logits[0, positions].flatten().tolist()
    tiny = {
        "raw": greedy(model, tokenizer, TEXTS[0], raw=True),
        "chat": greedy(model, tokenizer, " the cat sings ", raw=False),
        "texts": [{"text": text, "ids": tokenizer(text)["input_ids"]} for text in TEXTS],
        "long": {"ids": ids, "positions": positions, "logits": [round(logit, 5) for logit in logits]},
    }

    tokenizer = AutoTokenizer.from_pretrained(SMOLLM)
    model = LlamaForCausalLM.from_pretrained(SMOLLM, dtype=torch.float32)
    smollm = {
        "raw": greedy(model, tokenizer, "Once upon a time, in 1905,", raw=True),
        "chat": greedy(model, tokenizer, "What is the capital of France?", raw=False),
    }
    recorded = json.dumps({"tiny": tiny, "smollm": smollm}, separators=(",", ":"), ensure_ascii=False)
    (DATA / "recorded.json").write_text(recorded + "\n")


if __name__ == "__main__":
    main()
