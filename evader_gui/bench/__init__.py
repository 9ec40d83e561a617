"""`python -m evader_gui.bench`: how fast the real window starts, shows video and answers keys."""
