"""A rank that waits to accumulate its records loses none if the others never come."""
import test_lsb
from harness import needs


@needs("mpirun.mpich", "mpicc.mpich")
class LsbWaiting(test_lsb.LsbCase):
    def test_its_records_are_on_disk_until_the_late_rank_comes(self):
        late = test_lsb.program("late", compiler="mpicc.mpich")
        self.run_program("mpirun.mpich", "-n", 2, late, env={"LSB_OUTPUT_FORMAT": "accumulated"})
        self.assertEqual(self.output("seen").column("id"), ["7"])
        self.assertEqual((self.files(), self.output("lsb.job.r0").column("ranks")), (["lsb.job.r0"], ["2"]))
