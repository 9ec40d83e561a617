"""Random operator actions, faults and restarts, held against the rules that keep the camera safe."""
