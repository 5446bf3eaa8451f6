"""Following objects fix by fix: one filter, under forecasts and the monitor."""
