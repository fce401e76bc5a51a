"""Images for the experiments. Start with datasets.load."""
