"""The files of a session, and the records in them."""
