"""Where reverse proxies send requests: an entry for each server behind one, with the routes to it."""
