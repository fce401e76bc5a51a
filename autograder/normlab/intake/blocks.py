"""Turning a notebook's cells into the blocks of an answer. Whatever is left out gets a notice."""

import binascii
import hashlib
import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from urllib.parse import unquote, unquote_to_bytes

from ..errors import UserError
from . import tree
from .answer import Block
from .cells import Cell, Json, joined, mapping
from .tree import MB, InputFile

MAX_TEXT = 20_000
MAX_OUTPUT = 4000
MAX_BLOCKS = 60
MAX_PICTURE = 8 * MB
MAX_PICTURES = 32 * MB

# How each kind of picture starts. Its name and its declared type are not to be trusted.
FORMATS = {
    "png": re.compile(rb"\x89PNG"),
    "jpg": re.compile(rb"\xff\xd8\xff"),
    "gif": re.compile(rb"GIF8"),
    "webp": re.compile(rb"(?s)RIFF.{4}WEBP"),
    "svg": re.compile(rb"(?s)\s{0,100}(?=<).{0,2000}?<svg\b"),
}
PICTURE_START = re.compile(r"!\[|<(?i:img)")
PICTURE = re.compile(
    r"!\[(?P<alt>[^\[\]\n]{0,200})\]\((?P<target>(?:[^()\n]|\([^()\n]{0,20}\)){0,500}?"
    r"|data:[\w/+=;,.%-]+)\)"
    r"""|<(?i:img)\s[^<>]{0,200}?\bsrc=["'](?P<source>[^"'<>]*)["'][^<>]{0,200}>"""
)
COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,20}[A-Za-z]")

TOO_LARGE = Block("notice", "[A picture is past the limit on size: see the notebook.]")


class BlockReader:
    """Makes blocks for one student, and gathers their pictures by name."""

    def __init__(self, files: dict[str, InputFile]) -> None:
        self.files = files
        self.pictures: dict[str, bytes] = {}
        self._room = MAX_PICTURES

    def content(self, cell: Cell, notebook: str) -> Iterator[Block]:
        """The blocks of a cell that the student wrote, with its outputs and pictures."""
        if cell.is_code:
            yield Block("code", cell.text)
            yield from self.outputs(cell)
            return
        start = 0
        for place in islice(PICTURE_START.finditer(cell.text), 2 * MAX_BLOCKS):
            if place.start() < start or not (picture := PICTURE.match(cell.text, place.start())):
                continue
            yield Block("markdown", cell.text[start : picture.start()].strip())
            yield self._linked(picture["target"] or picture["source"] or "", cell, notebook)
            start = picture.end()
        yield Block("markdown", cell.text[start:].strip())

    def outputs(self, cell: Cell) -> Iterator[Block]:
        for output in cell.outputs:
            data = mapping(output.get("data"))
            if picture := self._embedded(data):
                yield picture
            elif output.get("output_type") == "error":
                yield from _printed(
                    f"{joined(output.get('ename'))}: {joined(output.get('evalue'))}"
                )
            elif text := joined(output.get("text") or data.get("text/plain")):
                yield from _printed(text)
                if "text/html" in data and text.startswith("<"):  # The text is only a repr.
                    yield Block("notice", "[An output in HTML is not shown: see the notebook.]")
            elif data:
                yield Block("notice", "[An interactive output is not shown: see the notebook.]")

    def _linked(self, target: str, cell: Cell, notebook: str) -> Block:
        """The picture that Markdown or an img tag points to."""
        if target.startswith("data:"):
            kind, _, data = target.partition(",")
            return (
                self._from_base64(data) if "base64" in kind else self._store(unquote_to_bytes(data))
            )
        name = unquote(re.sub(r'\s"[^"]*"$', "", target[:1000]).strip("<> "))
        pasted = mapping(cell.attachments.get(name.removeprefix("attachment:")))
        if picture := self._embedded(pasted):
            return picture
        if re.match(r"(?i)https?://", name):
            return Block("notice", f"[A picture on the web is not shown: {name}]")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(notebook), name))
        if path not in self.files:  # A course system hands files in without their folders.
            path = posixpath.basename(name)
        if path not in self.files:
            return Block("notice", f"[The picture {name} was not handed in.]")
        if self._room < 0:
            return TOO_LARGE
        try:
            return self._store(tree.read(name, self.files[path], MAX_PICTURE))
        except UserError as error:
            return Block("notice", f"[{error}]")

    def _embedded(self, data: Json) -> Block | None:
        """The picture in an output's or an attachment's data, if there is any."""
        for kind, content in data.items():
            if kind.startswith("image/"):
                text = joined(content)
                if text.lstrip().startswith("<"):  # SVG is kept as text.
                    return self._store(text.encode(errors="replace"))
                return self._from_base64(text)
        return None

    def _from_base64(self, text: str) -> Block:
        try:
            return self._store(binascii.a2b_base64(text))
        except ValueError:
            return Block("notice", "[A picture is damaged: see the notebook.]")

    def _store(self, data: bytes) -> Block:
        self._room -= len(data)
        if len(data) > MAX_PICTURE or self._room < 0:
            return TOO_LARGE
        suffix = next((suffix for suffix, start in FORMATS.items() if start.match(data)), None)
        if suffix is None:
            return Block("notice", "[A picture is damaged or of a rare kind: see the notebook.]")
        name = f"{hashlib.sha256(data).hexdigest()[:32]}.{suffix}"
        self.pictures[name] = data
        return Block("picture", name)


def _printed(text: str) -> Iterator[Block]:
    """An output as a terminal would show it: a progress line keeps only its last state."""
    lines = text[: 100 * MAX_OUTPUT].split("\n")
    shown = "\n".join(line.rstrip("\r").rpartition("\r")[2].rstrip() for line in lines)
    shown = COLOUR_CODE.sub("", shown).strip("\n")
    yield Block("output", shown[:MAX_OUTPUT])
    if len(shown) > MAX_OUTPUT or len(text) > 100 * MAX_OUTPUT:
        yield Block("notice", "[The rest of this output is cut: see the notebook.]")


def bounded(blocks: Iterable[Block]) -> tuple[Block, ...]:
    """The blocks that are not empty, as far as the limits allow."""
    kept: list[Block] = []
    room = MAX_TEXT
    for kind, text in blocks:
        if not text:
            continue
        if len(kept) < MAX_BLOCKS and room > 0:
            # JSON can hold half of a surrogate pair, which cannot be written out.
            part = text if kind == "picture" else text[:room].encode(errors="replace").decode()
            kept.append(Block(kind, part))
            if len(part) == len(text):
                room -= len(text)
                continue
        return (*kept, Block("notice", "[The rest is cut: see the notebook.]"))
    return tuple(kept)
