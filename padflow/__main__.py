from padflow.cli import main

main()
