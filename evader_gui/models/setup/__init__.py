"""From what the operator types or picks to a camera's addresses."""
