"""What both a chapter and a view of the dashboard compute."""
