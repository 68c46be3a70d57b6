"""From a configuration to the parts of a search."""
