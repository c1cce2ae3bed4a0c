"""Records what transformers makes of each clip in examples/whisper/tests/data, into recorded.json beside them.

Needs PyTorch, SciPy and transformers.
"""

import json
from pathlib import Path

import numpy as np
import torch
from scipy.io import wavfile
from transformers import WhisperForConditionalGeneration, WhisperProcessor

MODEL = "openai/whisper-tiny"
DATA = Path(__file__).parent.parent / "examples/whisper/tests/data"
# Both ends of the 30 seconds, and a sample of the speech.
FRAMES = [0, 1, *range(2, 400, 19), 2999]
POSITIONS = [0, 77, 1499]


def rounded(x: torch.Tensor) -> list[float]:
    return [round(value, 5) for value in x.flatten().tolist()]


def main() -> None:
    processor = WhisperProcessor.from_pretrained(MODEL)
    model = WhisperForConditionalGeneration.from_pretrained(MODEL)
    records = []
    for path in sorted(DATA.glob("*.wav")):
        rate, samples = wavfile.read(path)
        features = processor(
            samples.astype(np.float32) / 32768, sampling_rate=rate, return_tensors="pt"
        ).input_features
        with torch.inference_mode():
            encoded = model.model.encoder(features).last_hidden_state
            ids = (
                model.generate(features, task="transcribe", return_dict_in_generate=True)
                .sequences[0]
                .tolist()
            )
        record = {"file": path.name, "frames": FRAMES, "features": rounded(features[0][:, FRAMES])}
        record |= {"positions": POSITIONS, "encoded": rounded(encoded[0, POSITIONS])}
        records.append(
            record | {"tokens": ids, "text": processor.decode(ids, skip_special_tokens=True).strip()}
        )
    (DATA / "recorded.json").write_text(json.dumps(records, separators=(",", ":"), ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
