from skillstream.ops.cli import main

main()
