"""Debian's own LAMMPS and hpcc, which are built for its default MPI."""
import re

from harness import TestCase, needs

MPIRUN = ["mpirun", "--bind-to", "none", "-n", 2]

MELT = """units lj
lattice fcc 0.8442
region box block 0 10 0 10 0 10
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
neigh_modify every 20 delay 0 check no
fix 1 all nve
thermo 100
run {steps}
"""


def thermodynamics(output):
    return re.findall(r"^ +\d+(?: +-?[\d.]+){5} *$", output, re.M)


class MpiApplications(TestCase):
    @needs("mpirun", "lmp")
    def test_lammps_melt_agrees_with_its_own_timers(self):
        command = [*MPIRUN, "lmp", "-log", "none", "-in", "in.melt"]
        (self.folder / "in.melt").write_text(MELT.format(steps=300))
        plain = thermodynamics(self.execute(*command).stdout)
        (self.folder / "in.melt").write_text(MELT.format(steps=4000))
        # LAMMPS's timers are wall time, which is CPU time only on an idle machine.
        profile = self.profile(*command, options=["--source", "wall"], timeout=300)
        self.assertEqual((len(plain), thermodynamics(profile.result.stdout)[:4]), (4, plain))
        own_pct = float(re.search(r"^Pair +\|.*\| +([\d.]+)$", profile.result.stdout, re.M)[1])
        totals = profile.functions("total")
        pair, loop = (sum(total for name, total in totals.items() if part in name)
                      for part in ("PairLJCut::compute", "Verlet::run"))
        self.assertAlmostEqual(100 * pair / loop, own_pct, delta=5)
        self.assertGreaterEqual(float(profile.summary()["complete_stacks_pct"]), 99)

    @needs("mpirun", "hpcc")
    def test_hpcc_succeeds(self):
        values = [8, 1, 400, 1, 40, 0, 1, 1, 2, 16.0, 1, 2, 1, 4, 1, 2, 1, 1, 1, 1, 1, 1, 2, 64, 0, 0, 1, 8,
                  "#", 0, 1200, 0, 40]
        (self.folder / "hpccinf.txt").write_text("".join(f"{value}\n" for value in ["", "", "HPL.out", *values]))
        profile = self.profile(*MPIRUN, "hpcc", timeout=600)
        self.assertIn("Success=1", (self.folder / "hpccoutf.txt").read_text())
        rows = profile.rows("mpi")
        sent = sum(int(row["sent_bytes"]) for row in rows if re.fullmatch("MPI_(I?s?send|Send|Ssend|Sendrecv)", row["call"]))
        received = sum(int(row["received_bytes"]) for row in rows if re.fullmatch("MPI_(Irecv|Recv|Sendrecv)", row["call"]))
        self.assertGreater(sent, 0)
        self.assertEqual((received, sum(int(row["bytes"]) for row in profile.rows("mpi-pairs"))), (sent, sent))
