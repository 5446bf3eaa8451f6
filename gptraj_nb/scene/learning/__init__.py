"""From groups of trips to routes, at once or trip by trip."""
