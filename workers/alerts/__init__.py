"""What leaves the laptop: notifications, MQTT and the browser page, and the station's health that they report."""
