"""The assignment. You edit layers.py, fc_net.py and variants.py; the rest is given."""
