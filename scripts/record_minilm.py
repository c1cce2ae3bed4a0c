"""Records PyTorch's embeddings of sentences at the edges of what the MiniLM example takes.

    python scripts/record_minilm.py > examples/minilm/tests/data/edges.jsonl

Needs PyTorch and transformers.
"""

import json

import torch
from transformers import AutoModel, AutoTokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 256  # `max_seq_length` in the model's `sentence_bert_config.json`.
TEXTS = ["", " ".join(f"Shelf {number} holds {number * 7} books." for number in range(100))]


def main() -> None:
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
    for text in TEXTS:
        tokens = tokenizer(text, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
        with torch.inference_mode():
            embedding = torch.nn.functional.normalize(model(**tokens).last_hidden_state.mean(1))
        rounded = [round(value, 8) for value in embedding[0].tolist()]
        print(json.dumps({"text": text, "input_ids": tokens["input_ids"][0].tolist(), "embedding": rounded}))


if __name__ == "__main__":
    main()
