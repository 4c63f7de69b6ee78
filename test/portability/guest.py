"""An emulated aarch64 machine with a real kernel. It is booted once, and runs shell commands for the tests."""
import atexit
import base64
import io
import os
import select
import shlex
import shutil
import subprocess
import tarfile

from harness import WORK, execute

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
ln -s /bin/env /usr/bin/env
mount -t proc none /proc; mount -t sysfs none /sys; mount -t devtmpfs none /dev
mkdir /dev/shm
echo 2 >/proc/sys/kernel/perf_event_paranoid
ulimit -i 8192
export PATH=/bin:/usr/bin
exec <>/dev/ttyAMA0 >&0
stty raw -echo
echo ready
while read -r line; do
    mkdir /job && cd /job
    (eval "$line") </dev/null >/stdout 2>/stderr
    echo $? >/status
    cd / && tar -cz stdout stderr status $(ls -d job/profile 2>/dev/null) | base64 -w 0
    rm -rf /job
    echo
done
"""
LIBRARIES = "usr/lib/aarch64-linux-gnu", "lib/aarch64-linux-gnu"


class Guest:
    def __init__(self, sysroot, cpu):
        """The guest gets the sysroot's libraries, and all that is in WORK by now, at the same path."""
        root = WORK / "guest"
        shutil.copytree(WORK, root / WORK.relative_to("/"), ignore=lambda folder, _: ["guest"] if folder == str(WORK) else [])
        for folder in ("proc", "sys", "dev", "bin", "usr/bin", *LIBRARIES):
            (root / folder).mkdir(parents=True)
        for path in [*(path for folder in LIBRARIES for path in (sysroot / folder).glob("*.so*") if path.is_file()), sysroot / "bin/busybox"]:
            shutil.copy(path, root / path.relative_to(sysroot), follow_symlinks=path.resolve().parent != path.parent)
        (root / "lib/ld-linux-aarch64.so.1").symlink_to("aarch64-linux-gnu/ld-linux-aarch64.so.1")
        (root / "init").write_text(INIT)
        (root / "init").chmod(0o755)
        assert execute(["sh", "-c", "find . | cpio --quiet -o -H newc -R 0:0 >../initrd"], cwd=root).returncode == 0
        (kernel,) = (sysroot / "boot").glob("vmlinuz-*")
        self.machine = subprocess.Popen(
            ["qemu-system-aarch64", "-M", "virt", "-cpu", cpu, "-m", "1024", "-nodefaults", "-display", "none", "-no-reboot",
             "-icount", "shift=3,sleep=off",  # Its clocks count instructions, so this machine's load does not matter.
             "-chardev", "stdio,id=line,signal=off", "-serial", "chardev:line", "-kernel", kernel, "-initrd", WORK / "initrd",
             "-append", "console=ttyAMA0 loglevel=0 panic=-1"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        atexit.register(self.stop)
        while not self.read_line().endswith(b"ready\n"):
            pass

    def stop(self):
        self.machine.kill()
        self.machine.communicate()

    def read_line(self, timeout_s=180):
        line = b""
        while not line.endswith(b"\n"):
            ready = select.select([self.machine.stdout], [], [], timeout_s)[0]
            more = ready and os.read(self.machine.stdout.fileno(), 1 << 16)
            if not more:
                self.machine.kill()
                raise AssertionError(f"the guest hung or died, after {line[-500:]}")
            line += more
        return line

    def execute(self, command, files, folder):
        """Runs a command beside copies of the files, and brings any folder `profile` back as FOLDER/job/profile."""
        copies = "".join(f"cp {shlex.quote(str(path))} .; " for path in files)
        self.machine.stdin.write(f"{copies}{shlex.join(map(str, command))}\n".encode())
        with tarfile.open(fileobj=io.BytesIO(base64.b64decode(self.read_line()))) as archive:
            archive.extractall(folder)
        status, stdout, stderr = ((folder / name).read_text() for name in ("status", "stdout", "stderr"))
        return subprocess.CompletedProcess(command, int(status), stdout, stderr)
