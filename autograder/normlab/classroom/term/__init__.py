"""A term: several graded folders that share their students and slip days. See docs/term.md."""
