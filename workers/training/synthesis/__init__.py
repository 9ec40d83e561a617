"""What is drawn or pasted into training pictures, and what a camera then does to them."""
