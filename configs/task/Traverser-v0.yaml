id: Traverser-v0
