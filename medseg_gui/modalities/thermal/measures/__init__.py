"""What is measured once there is a body mask."""
