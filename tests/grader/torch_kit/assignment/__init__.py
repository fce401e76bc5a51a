"""What students get. The stubs are made from solutions/."""
