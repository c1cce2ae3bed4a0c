"""Lists the public API from rustdoc's pages, and compares it with `tests/public_api.txt`.

    cargo doc --all-features --no-deps && python scripts/public_api.py [--write]

A line that goes or changes may break users' programs. A new one is a promise: record it with `--write`.
"""

import argparse
import difflib
import os
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

from bs4 import BeautifulSoup, Tag

ROOT = Path(__file__).resolve().parent.parent
RECORD = ROOT / "tests" / "public_api.txt"
AUTO_TRAITS = re.compile(r" (Send|Sync|Unpin|UnwindSafe|RefUnwindSafe) for ")
# Other crates' items, of which only our own traits are ours to keep.
FOREIGN = {"f16", "bf16", "Complex", "Result"}
# A trait's impls for other crates' types. Those with associated types can be folded.
FOREIGN_IMPLS = "#main-content > section.impl h3, #main-content > details.implementors-toggle > summary h3"
# rustdoc shows the aliases `Unary` and `Binary` in a method's signature, but spells them out in an impl's types.
LAZY_NODE = re.compile(r"(Unary|Binary)Node<(\w+), <(.+?) as Parts>::Node, <\3 as Parts>::Types, ")


def one_line(code: Tag) -> str:
    for block in code.select("div"):
        block.insert_before(" ")
    for control in code.select("summary, .tooltip"):
        control.decompose()
    text = LAZY_NODE.sub(r"\1<\2, \3, ", " ".join(code.get_text().split()))
    return text.replace("( ", "(").replace(", )", ")").rstrip(",")


def trait_impls(page: BeautifulSoup, only_ours: bool) -> Iterator[str]:
    """Yields each impl of a trait, with its associated types."""
    for heading in page.select(f"#trait-implementations-list h3.code-header, {FOREIGN_IMPLS}"):
        is_ours = heading.select_one('a.trait[title^="trait tenshape::"]') is not None
        if (is_ours or not only_ours) and "StructuralPartialEq" not in heading.get_text():
            block = heading.find_parent("details", class_="implementors-toggle")
            types = block.select("section.associatedtype h4.code-header") if block else []
            yield "; ".join(map(one_line, [heading, *types]))


def signatures(name: str, page: BeautifulSoup) -> Iterator[str]:
    """Yields an item's declaration, its impls, and their methods and types."""
    if page.select_one(".rustdoc.macro, .rustdoc.derive"):
        yield "macro"
        return
    yield from trait_impls(page, only_ours=name in FOREIGN)
    declarations = list(map(one_line, page.select("pre.item-decl")))
    if name in FOREIGN:
        yield declarations[0]
        return
    yield from declarations
    for heading in page.select("#implementations-list h3.code-header"):
        block = heading.find_parent("details")
        methods = block.select("h4.code-header") if block else []
        yield from (f"{one_line(heading)} {{ {one_line(method)} }}" for method in methods)
    # The bounds of an automatic impl name private types, which are free to change.
    for line in map(one_line, page.select("#synthetic-implementations-list h3.code-header")):
        if AUTO_TRAITS.search(line):
            yield line.split(" where ")[0]


def listing(docs: Path) -> list[str]:
    def read(path: Path) -> BeautifulSoup:
        return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")

    lines = {
        f"prelude: {one_line(line)}" for line in read(docs / "prelude/index.html").select(".reexports code")
    }
    features = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["features"]
    lines.update(f"feature: {name}" for name in features if not name.startswith("_"))
    for link in read(docs / "all.html").select(".all-items a"):
        for line in signatures(link.get_text().split("::")[-1], read(docs / str(link["href"]))):
            lines.add(line if line.startswith("impl") else f"{link.get_text()}: {line}")
    return sorted(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="record the API as it is now")
    found = listing(Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "doc" / "tenshape")
    if parser.parse_args().write:
        RECORD.write_text("\n".join(found) + "\n", encoding="utf-8")
    recorded = RECORD.read_text(encoding="utf-8").splitlines()
    if found != recorded:
        print("\n".join(difflib.unified_diff(recorded, found, "recorded", "found", n=0, lineterm="")))
        sys.exit("The public API has changed. If nothing breaks, record it with --write.")


if __name__ == "__main__":
    main()
