"""What is measured once there is a set of landmarks."""
