id: CaveCrawler-v0
