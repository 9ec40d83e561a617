"""MAVLink gimbals and cameras."""
