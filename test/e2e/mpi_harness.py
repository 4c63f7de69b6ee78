"""What the MPI tests share. A test class is written once, and `for_each_mpi` makes one per library."""
import sys

from harness import TEST, TestCase, build, needs


class MpiCase(TestCase):
    mpi = None
    # Open MPI ends up with ob1 on one host anyway, after looking for networks for a quarter of a second.
    quick_start = {"openmpi": ("--mca", "pml", "ob1")}

    @property
    def launcher(self):
        return f"mpirun.{self.mpi}"

    def build(self, source, *flags):
        wrapper = {"c": "mpicc", "cpp": "mpicxx", "F90": "mpif90"}[source.rpartition(".")[2]]
        return build(f"programs/mpi/{source}", *flags, compiler=f"{wrapper}.{self.mpi}")

    def scenario(self, *words):
        return [self.build("scenarios.c"), *words]

    def mpirun(self, ranks, *command):
        # Unbound, since other tests may be using the first cores.
        return [self.launcher, *self.quick_start.get(self.mpi, ()), "--bind-to", "none", "-n", ranks, *command]

    def profile_job(self, ranks, *command, **more):
        return self.profile(*self.mpirun(ranks, *command), **more)


def for_each_mpi(tests):
    """Turns a class of test methods into NameOpenmpi and NameMpich."""
    for mpi in ("openmpi", "mpich"):
        name = tests.__name__ + mpi.capitalize()
        case = type(name, (tests, MpiCase), {"mpi": mpi, "__module__": tests.__module__})
        setattr(sys.modules[tests.__module__], name, needs(f"mpirun.{mpi}", f"mpicc.{mpi}")(case))
    return tests


def line_of(source, text):
    """The number of the one line of a test program that holds the text."""
    lines = (TEST / "programs/mpi" / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number


def figures(row):
    return int(row["count"]), int(row["sent_bytes"]), int(row["received_bytes"])


def calls(profile, *options):
    return {row["call"]: figures(row) for row in profile.rows("mpi", *options)}


def pairs(profile):
    return {(int(row["from"]), int(row["to"])): (int(row["messages"]), int(row["bytes"]))
            for row in profile.rows("mpi-pairs")}
