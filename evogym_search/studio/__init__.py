"""`evogym-search studio`: a server on loopback, and the page in `page/` that calls it."""
