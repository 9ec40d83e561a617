"""`evader bench`: every feature timed through the interface that users call, beside plain decoding."""
