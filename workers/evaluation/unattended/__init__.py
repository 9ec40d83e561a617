"""A station that is left alone: alerts through outages, power cuts, and a week on a small disk."""
