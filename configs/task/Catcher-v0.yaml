id: Catcher-v0
