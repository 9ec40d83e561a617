"""From a session to a folder of evidence."""
