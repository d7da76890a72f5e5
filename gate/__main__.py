from gate.cli.entry import main

main()
