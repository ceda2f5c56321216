"""Pictures of functions and of what the kernels find in them."""
