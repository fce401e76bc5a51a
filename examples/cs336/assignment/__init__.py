"""Your code goes here."""
