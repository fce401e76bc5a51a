"""What is made from a kit: an instructor's own copy, the handout and the Gradescope zip."""
