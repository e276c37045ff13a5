from memloft.cli import main

main(prog_name="memloft")
