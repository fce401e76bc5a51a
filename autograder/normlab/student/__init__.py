"""What students run on their own machines: `check`, `debug`, `pack` and the notebook cells."""
