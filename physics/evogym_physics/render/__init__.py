"""Pictures and animations of episodes, drawn on the host with Pillow."""
