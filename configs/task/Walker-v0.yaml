id: Walker-v0
