"""The wire protocols of cameras and gimbals, a module for each, over one shared base."""
