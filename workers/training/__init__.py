"""Training and fine-tuning of the detectors. The only package that imports torch."""
