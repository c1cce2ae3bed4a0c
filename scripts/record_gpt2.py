"""Records distilgpt2's greedy tokens in PyTorch, for the `gpt2` example, and prints the path of its weights."""

import json
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "distilbert/distilgpt2"
NEW_TOKENS = 30
PROMPTS = [
    "The capital of France is",
    "In a shocking finding, scientists discovered a herd of unicorns living in",
    "Rust is a programming language that",
]


def main() -> None:
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModelForCausalLM.from_pretrained(MODEL)
    lines = []
    for prompt in PROMPTS:
        ids = tokenizer(prompt).input_ids
        text = model.generate(torch.tensor([ids]), max_new_tokens=NEW_TOKENS, do_sample=False)[0].tolist()
        lines.append(json.dumps({"prompt": prompt, "ids": ids, "expected": text[len(ids) :]}) + "\n")
    (Path(__file__).parent.parent / "examples/gpt2/expected.jsonl").write_text("".join(lines))
    print(hf_hub_download(MODEL, "model.safetensors"))


if __name__ == "__main__":
    main()
