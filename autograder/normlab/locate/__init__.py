"""Only the name that the lessons of release 0.2.0 import. Lines are found in diagnosis/."""
