from everspan.cli import main

main()
