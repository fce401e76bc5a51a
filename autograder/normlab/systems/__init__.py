"""Course systems: who is in a download, and what to upload."""
