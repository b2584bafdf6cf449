"""What every tab shares and no window is needed for."""
