"""All the sessions in one folder: a new one each day, old video deleted, and one log of their sightings."""
