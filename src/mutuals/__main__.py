from mutuals.cli import main

main(prog_name="mutuals")
