"""The main window, and all that it does alike for every tab."""
