"""Writes `tests/data/weights/`: blocks and GGUF files from the `gguf` package, and blocks from llama.cpp.

Usage: python scripts/record_weights.py PATH/TO/libggml-base.so
"""

import ctypes
import sys
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray

FOLDER = Path(__file__).parent.parent / "tests/data/weights"
FORMATS = ["Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q4_K", "Q5_K", "Q6_K"]
WIDTH = 512


def random_blocks(name: str, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Two rows of any bytes whose values are finite."""
    kind = gguf.GGMLQuantizationType[name]
    length, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = rng.integers(0, 256, (8 * WIDTH // length, size), dtype=np.uint8)
    with np.errstate(invalid="ignore"):
        finite = np.isfinite(gguf.dequantize(blocks, kind)).all(axis=1)
    kept: NDArray[np.uint8] = blocks[finite][: 2 * WIDTH // length].reshape(2, -1)
    return kept


def quantize(library: ctypes.CDLL, name: str, values: NDArray[np.float32]) -> bytes:
    kind = gguf.GGMLQuantizationType[name]
    length, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = ctypes.create_string_buffer(values.size // length * size)
    start, rows, columns = (ctypes.c_int64(number) for number in (0, *values.shape))
    library.ggml_quantize_chunk(int(kind), values.tobytes(), blocks, start, rows, columns, None)
    return blocks.raw


def finish(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_tiny(rng: np.random.Generator) -> None:
    def add(name: str, rows: int, kind: gguf.GGMLQuantizationType) -> None:
        values = rng.standard_normal((rows, 64), dtype=np.float32)
        writer.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)

    writer = gguf.GGUFWriter(FOLDER / "tiny.gguf", "llama")
    writer.add_block_count(2)
    writer.add_token_list(["<s>", "a", "é"])
    add("token_embd.weight", 3, gguf.GGMLQuantizationType.Q8_0)
    for block, kind in enumerate([gguf.GGMLQuantizationType.Q4_0, gguf.GGMLQuantizationType.BF16]):
        writer.add_tensor(f"blk.{block}.ffn_norm.weight", np.full(64, block + 1, np.float32))
        add(f"blk.{block}.ffn_up.weight", 4, kind)
    finish(writer)


def write_everything(blocks: dict[str, NDArray[np.uint8]]) -> None:
    writer = gguf.GGUFWriter(FOLDER / "everything.gguf", "none")
    writer.add_custom_alignment(128)
    for bits in (8, 16, 32, 64):
        getattr(writer, f"add_uint{bits}")(f"u{bits}", 2**bits - 1)
        getattr(writer, f"add_int{bits}")(f"i{bits}", -(2 ** (bits - 1)))
    writer.add_float32("f32", 0.1)
    writer.add_float64("f64", 0.1)
    writer.add_bool("bool", True)
    writer.add_array("scores", [0.5, -1.5])
    writer.add_array("nested", [[1, -2], [3]])
    writer.add_array("raw", [b"ok", b"\xff"])
    counts = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    writer.add_tensor("F32", counts)
    writer.add_tensor("F16", counts.astype(np.float16))
    bf16 = gguf.GGMLQuantizationType.BF16
    writer.add_tensor("BF16", gguf.quantize(counts, bf16), raw_dtype=bf16)
    for name, data in blocks.items():
        writer.add_tensor(name, data, raw_dtype=gguf.GGMLQuantizationType[name])
    finish(writer)


def main() -> None:
    library, rng = ctypes.CDLL(sys.argv[1]), np.random.default_rng(0)
    shape = (4, WIDTH)
    kinds = [
        rng.normal(0, 1, shape),
        rng.standard_t(3, shape) * 0.02,
        rng.uniform(2, 3, shape),
        rng.normal(0, 1e-3, shape) * (rng.random(shape) < 0.5),
    ]
    source = np.concatenate(kinds).astype(np.float32)
    (FOLDER / "source.bin").write_bytes(source.tobytes())
    blocks = {name: random_blocks(name, rng) for name in FORMATS}
    for name, data in blocks.items():
        values = gguf.dequantize(data, gguf.GGMLQuantizationType[name])
        parts = [data.tobytes(), values.tobytes(), quantize(library, name, source)]
        (FOLDER / f"{name}.bin").write_bytes(b"".join(parts))
    write_tiny(rng)
    write_everything(blocks)


if __name__ == "__main__":
    main()
