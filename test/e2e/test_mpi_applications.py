"""Debian's own LAMMPS and hpcc, which are built for its default MPI."""
import re

from harness import TestCase, needs
from mpi_harness import calls, pairs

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
        (self.folder / "in.melt").write_text(MELT.format(steps=8000))
        profile = self.profile(*command, timeout=300)
        self.assertEqual((len(plain), thermodynamics(profile.result.stdout)[:4]), (4, plain))
        own_pct = float(re.search(r"^Pair +\|.*\| +([\d.]+)$", profile.result.stdout, re.M)[1])
        # Like LAMMPS's figure, a mean over ranks: on a busy machine they get unequal CPU time.
        shares = [share for rank in (0, 1) for name, share in profile.functions("total_pct", "--rank", rank).items()
                  if "PairLJCut::compute" in name]
        self.assertAlmostEqual(sum(shares) / 2, own_pct, delta=5)
        self.assertGreaterEqual(float(profile.summary()["complete_stacks_pct"]), 99)

    @needs("mpirun", "hpcc")
    def test_hpcc_succeeds(self):
        values = [8, 1, 400, 1, 40, 0, 1, 1, 2, 16.0, 1, 2, 1, 4, 1, 2, 1, 1, 1, 1, 1, 1, 2, 64, 0, 0, 1, 8,
                  "#", 0, 1200, 0, 40]
        (self.folder / "hpccinf.txt").write_text("".join(f"{value}\n" for value in ["", "", "HPL.out", *values]))
        profile = self.profile(*MPIRUN, "hpcc", timeout=600)
        self.assertIn("Success=1", (self.folder / "hpccoutf.txt").read_text())
        found = calls(profile)
        sent = sum(found[call][1] for call in found if re.fullmatch("MPI_I?s?send(recv)?", call, re.I))
        received = sum(found[call][2] for call in found if re.fullmatch("MPI_(I|send)?recv", call, re.I))
        self.assertGreater(sent, 0)
        self.assertEqual((received, sum(size for _, size in pairs(profile).values())), (sent, sent))
