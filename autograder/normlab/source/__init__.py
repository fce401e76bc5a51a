"""Reading and editing Python source. Nothing here runs it."""
