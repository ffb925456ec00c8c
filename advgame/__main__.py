from advgame.cli import main

main()
