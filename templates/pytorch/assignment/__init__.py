"""The assignment. Write your code in place of each `raise NotImplementedError`."""
