"""A site with several cameras, and drones that broadcast."""
