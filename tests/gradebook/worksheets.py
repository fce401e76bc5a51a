"""Moodle's grading worksheet, in the form that Moodle 4.4 writes it."""

ON_TIME = "Friday, 6 March 2026, 3:47 PM"
SUBMITTED = "Submitted for grading"
HEADER = (
    "Identifier|Full name|Email address|Status|Group|Grade|Maximum grade|Grade can be changed|"
    "Last modified (submission)|Last modified (grade)|Feedback comments"
)


def row(id, name, status=SUBMITTED, time=ON_TIME, feedback="", graded="-", group=None):
    email = "".join(word[0] for word in name.lower().split()) + "@example.edu"
    cells = [f"Participant {id}", name, email, status, group]
    return [*cells, "", "100.00", "Yes", time, graded, feedback]


def worksheet(*rows, header=HEADER):
    """It has a BOM, and quotes any cell with a space. Only a team assignment has groups."""
    table = [header.split("|"), *rows]
    if rows[0][4] is None:
        table = [cells[:4] + cells[5:] for cells in table]
    lines = (",".join(map(_quoted, cells)) for cells in table)
    return "\ufeff" + "".join(f"{line}\n" for line in lines)


def _quoted(cell):
    return '"' + cell.replace('"', '""') + '"' if set(cell) & set(' ,"\n') else cell
