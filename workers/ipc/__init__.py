"""The frame ring and the links between processes."""
