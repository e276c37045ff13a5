from memloft.doors.cli import main

main(prog_name="memloft")
