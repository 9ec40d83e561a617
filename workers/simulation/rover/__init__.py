"""The follower robot of the mean-shift thesis. It exists only here: nothing in Evader moves a real vehicle."""
