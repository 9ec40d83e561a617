"""What the stages say to each other, a module for each sender."""
