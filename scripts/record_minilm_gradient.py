"""Records PyTorch's gradient of a similarity loss into examples/minilm/tests/data/gradient.json.

The whole gradient is 90 MB. For each weight this keeps its norm, its projection on `cos(position)`, and 16 of
its elements: the largest 8, and 8 evenly spaced.
"""

import json
from pathlib import Path

import torch
import transformers

DATA = Path(__file__).parent.parent / "examples/minilm/tests/data"


def summary(gradient: torch.Tensor) -> dict[str, object]:
    flat = gradient.flatten().double()
    positions = flat.abs().topk(8).indices.tolist() + list(range(0, len(flat), len(flat) // 8))
    return {
        "norm": flat.norm().item(),
        "projection": flat.dot(torch.arange(len(flat), dtype=torch.float64).cos()).item(),
        "elements": [[position, float(f"{flat[position].item():.7g}")] for position in positions],
    }


def main() -> None:
    model = transformers.AutoModel.from_pretrained(
        "sentence-transformers/all-MiniLM-L6-v2", add_pooling_layer=False
    )
    lines = (DATA / "sentences.jsonl").read_text(encoding="utf-8").splitlines()[:3]
    sentences = [torch.tensor(json.loads(line)["input_ids"]) for line in lines]
    ids = torch.nn.utils.rnn.pad_sequence(sentences, batch_first=True)
    mask = ids != 0
    hidden = model(ids, mask.long()).last_hidden_state
    anchor, near, far = torch.nn.functional.normalize((hidden * mask.unsqueeze(2)).sum(1))
    loss = anchor.dot(far) - anchor.dot(near)
    loss.backward()
    weights = {name: summary(weight.grad) for name, weight in model.named_parameters()}
    (DATA / "gradient.json").write_text(json.dumps({"loss": loss.item(), "weights": weights}) + "\n")


if __name__ == "__main__":
    main()
