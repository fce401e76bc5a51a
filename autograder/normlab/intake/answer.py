"""One student's answer to one written question."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

# Stands in for a question's id. Its "answer" lists the files that could not be read.
UNREAD = ""


class Block(NamedTuple):
    """A piece of an answer.

    Attributes:
        kind: "code" is a cell that the student added, and "output" is plain text from a cell.
            A "notice" is normlab's own text, and says what was cut or is missing.
        text: for a picture, its name: a hash of its bytes, and a suffix such as ".png".
    """

    kind: Literal["markdown", "code", "output", "picture", "notice"]
    text: str


@dataclass(frozen=True)
class Answer:
    """What a marker reads. Pictures are kept apart, by name, since a class shares most of them.

    Attributes:
        blocks: the student's own content, in order.
        experiment: what their notebook shows for the cells that the question is about, and a
            notice if it words the question otherwise.
        not_run: whether they never ran those cells.
    """

    blocks: tuple[Block, ...] = ()
    experiment: tuple[Block, ...] = ()
    not_run: bool = False

    @property
    def text(self) -> str:
        """The student's own content, which a mark is given for. Drawing a plot again leaves it."""
        return "\n\n".join(block.text for block in self.blocks)

    def to_json(self) -> dict[str, Any]:
        return {
            "blocks": list(map(list, self.blocks)),
            "experiment": list(map(list, self.experiment)),
            "not_run": self.not_run,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Answer":
        return cls(
            tuple(Block(*block) for block in stored["blocks"]),
            tuple(Block(*block) for block in stored["experiment"]),
            stored["not_run"],
        )
