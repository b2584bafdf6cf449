"""What is measured once there is a mask."""
