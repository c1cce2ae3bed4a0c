"""Writes a LoRA adapter for the tiny Llama of examples/llama/tests/data, and what PEFT makes of it.

Needs PyTorch, transformers and peft. Run `record_llama.py` first.
"""

import json
import tempfile
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoTokenizer, LlamaForCausalLM

DATA = Path(__file__).parent.parent / "examples/llama/tests/data"
TEXT = "the cat sat on the mat. the cat sings nothing on the thin mat."
STEPS, RATE = 8, 0.01


def fine_tune(model: Any, ids: list[int], steps: int, rate: float) -> list[float]:
    """The loss before each step, with the defaults of transformers' `Trainer`."""
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    adam = torch.optim.AdamW(weights, rate, weight_decay=0.0)
    schedule = torch.optim.lr_scheduler.LambdaLR(adam, lambda step: 1 - step / steps)
    losses = []
    for _ in range(steps):
        loss = model(torch.tensor([ids]), labels=torch.tensor([ids])).loss
        adam.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        adam.step()
        schedule.step()
        losses.append(round(loss.item(), 6))
    return losses


def main() -> None:
    torch.manual_seed(0)
    model = LlamaForCausalLM.from_pretrained(DATA / "tiny", dtype=torch.float32)
    # Both factors are random, so that the adapter changes the model from the start.
    model = get_peft_model(
        model, LoraConfig(r=2, lora_alpha=5, target_modules="all-linear", init_lora_weights=False)
    )
    (DATA / "adapter").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        model.save_pretrained(name)
        weights = (Path(name) / "adapter_model.safetensors").read_bytes()
        settings = json.loads((Path(name) / "adapter_config.json").read_text())
    settings |= {"base_model_name_or_path": "tiny", "target_modules": sorted(settings["target_modules"])}
    (DATA / "adapter/adapter_model.safetensors").write_bytes(weights)
    (DATA / "adapter/adapter_config.json").write_text(json.dumps(settings, indent=2) + "\n")

    ids = AutoTokenizer.from_pretrained(DATA / "tiny")(TEXT)["input_ids"]
    new = model.generate(torch.tensor([ids]), do_sample=False, max_new_tokens=8)[0, len(ids) :].tolist()
    recorded = {
        "text": TEXT,
        "ids": ids,
        "new": new,
        "rate": RATE,
        "losses": fine_tune(model, ids, STEPS, RATE),
    }
    (DATA / "lora.json").write_text(json.dumps(recorded, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
