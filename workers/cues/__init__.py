"""Broadcasts that say where something flies: MAVLink telemetry, Remote ID and ADS-B. Nothing here sends."""
