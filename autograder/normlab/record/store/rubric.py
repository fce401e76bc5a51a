"""Every version of each rubric item."""

from typing import NamedTuple

from . import database
from .database import pack, unpack
from .settings import SettingsTables

# An item's share of its question's points, and its comment.
Content = tuple[float, str]


class ItemVersion(NamedTuple):
    """`content` is None if this version removed the item. `at` is in ISO form."""

    item: int
    version: int
    at: str
    content: Content | None


class RubricTable(SettingsTables):
    def item_versions(self, question: str) -> list[ItemVersion]:
        """By item, and oldest first."""
        query = "SELECT item, id, at, content FROM rubric WHERE question = ? ORDER BY item, id"
        rows = self.db.execute(query, [question])
        return [ItemVersion(item, id, at, unpack(content)) for item, id, at, content in rows]

    def last_item_change(self, item: int) -> tuple[int, str, str] | None:
        """An item's version, its question, and who changed it last."""
        query = "SELECT id, question, who FROM rubric WHERE item = ? ORDER BY id DESC LIMIT 1"
        return self.db.execute(query, [item]).fetchone() or None

    def put_item(self, item: int | None, question: str, content: Content | None, who: str) -> None:
        """Add a version of an item or, without an id, a new item."""
        if item is None:
            (item,) = self.db.execute("SELECT coalesce(max(item), 0) + 1 FROM rubric").fetchone()
        else:  # The item's points may change the grade of anyone with a mark for this question.
            self.db.execute(
                "UPDATE students SET listing = NULL "
                "WHERE EXISTS (SELECT 1 FROM marks WHERE student = students.student AND field = ?)",
                [question],
            )
        row = item, question, who, database.now(), pack(content)
        self.db.execute("INSERT INTO rubric VALUES (NULL, ?, ?, ?, ?, ?)", row)
