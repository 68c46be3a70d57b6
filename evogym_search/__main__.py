from evogym_search.cli import main

main()
