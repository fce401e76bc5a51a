"""The class record: attempts, results and marks, and the final grade that they add up to."""
