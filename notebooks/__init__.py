"""What the notebooks call, so that their cells stay short."""
