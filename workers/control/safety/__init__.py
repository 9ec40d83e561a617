"""What stops or limits the camera: end stops, the sun, faults and bad video."""
