"""The exports of course systems, and results that came from their downloads."""

from gradebook.records import result
from gradebook.worksheets import ON_TIME, row, worksheet

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW1 (310),HW2 (311),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,10.00,100.00,(read only)
"Quill, Ada",41,09001,aquill,Lab A,9.50,,95.00
"Reed, Bo",42,9002,br@example.edu,Lab A,8.00,,80.00
"Vale, Zoë",43,9003,zvale,Lab B,,,
"""
MOODLE = worksheet(
    row(5521, "Ada Quill", group="Team 1-2"),
    row(5522, "Bo Reed", group="Team 1-2", feedback="Seen", graded=ON_TIME),
    row(5523, "Zoë Vale", group="Team 2-1"),
).removeprefix("\ufeff")
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Email,HW1 Points Grade <Numeric MaxPoints:10 Weight:5>,\
HW2 Points Grade <Numeric MaxPoints:100 Weight:5>,End-of-Line Indicator
#09001,#aquill,Quill,Ada,aq@example.edu,9.5,,#
#9002,#breed,Reed,Bo,br@example.edu,8,,#
#9003,#zvale,Vale,Zoë,zv@example.edu,,,#
#9004,#breed2,Reed,Bo,br2@example.edu,,,#
"""


def canvas(id, score, name="s", **about):
    return result(f"{name}_{id}", score, system="canvas", name=name, id=id, **about)


def moodle(name, id, score):
    return result(f"{name}_{id}", score, system="moodle", name=name, id=id)


def listed(said, title):
    (paragraph,) = (text for text in said.split("\n\n") if text.startswith(title))
    return [line.strip() for line in paragraph.splitlines()[1:]]
