"""What liblsb costs: a record beside a clock read, and writing it beside fprintf."""
from measure import compare, hotbin, printed

from harness import WORK, build


def lsb():
    program = build("bench/lsb.c", f"-L{WORK}/lib", f"-Wl,-rpath,{WORK}/lib", "-llsb")
    plain = {"LSB_PAPI1": "none", "LSB_PAPI2": "none"}
    record, *_, empty, clock = compare("One LSB_Rec", "ns", {
        "alone": printed(program, "record", env=plain),
        "under hotbin": printed(program, "record", env={**plain, **hotbin()}),
        "with two counters": printed(program, "record", env={"LSB_PAPI1": "perf::TASK-CLOCK", "LSB_PAPI2": "perf::PAGE-FAULTS"}),
        "with its call stack": printed(program, "record", env={**plain, "LSB_CALL_STACKS": 1}),
        "time of an empty epoch": printed(program, "empty", env={**plain, **hotbin()}),
        "one clock_gettime": printed(program, "clock")}, rounds=3)
    print(f"  a record costs {record / clock:.1f} clock reads, and an empty epoch under hotbin shows {empty / clock:.1f}")
    pretty, efficient, theirs = compare("Writing one record", "ns", {
        "pretty": printed(program, "write", env=plain),
        "efficient": printed(program, "write", env={**plain, "LSB_OUTPUT_FORMAT": "efficient"}),
        "fprintf": printed(program, "printf")}, rounds=3)
    print(f"  pretty costs {pretty / theirs:.2f}x fprintf, and efficient {efficient / theirs:.2f}x")
