"""Each control protocol in front of the simulated head, speaking real bytes."""
