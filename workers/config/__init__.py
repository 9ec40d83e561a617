"""What is kept between runs: settings, sites and camera calibrations."""
