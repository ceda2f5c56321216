"""What the tests share: the tools that judge us, and generators of input."""
