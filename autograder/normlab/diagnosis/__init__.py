"""Find the statement that makes a check fail, by experiment. See docs/feedback.md.

    goal.py, truth.py       the call that goes wrong, and the reference's values in it
    trace.py, evidence.py   the student's values in that call, and which of them are true values
    swaps.py                the first experiment: give one assignment a true value
    suspects.py, search.py  the second: make a small edit, where the first leaves a doubt
    edits.py, rewrites.py   the edits of an expression, and those of whole statements
    choice.py, finding.py   which statement the experiments point to, and what to say of it

The judge parses and edits the student's source, and only the worker runs it. Importing this
package is cheap: right work never needs the modules in it.
"""
