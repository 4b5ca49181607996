"""A cluster on one machine: a login host and three nodes, each in namespaces of its own.

The daemons are unpacked, not installed, and laid over /usr and /etc for these hosts alone. Their
keys are made for the occasion, and their network has no way out. All of it ends with the login
host's first process.
"""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.harness import FIXTURES, GRAPHTOP, ROOT, eventually, run, started

NODES = {"n1": "10.9.0.1", "n2": "10.9.0.2", "n3": "10.9.0.3"}
PACKAGES = """clustershell python3-clustershell python3-yaml libyaml-0-2 openssh-server
    libwrap0 munge libmunge2 slurmd slurmctld slurm-client slurm-wlm-basic-plugins
    libhwloc15""".split()
APART = "unshare --net --uts --mount --pid --fork --kill-child --mount-proc".split()

LOGIN = """
mount -t overlay -o "lowerdir=$1/usr:$2/usr:/usr" overlay /usr
mount -t overlay -o "lowerdir=$1/etc:$2/etc:/etc" overlay /etc
mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/sshd /run/munge /run/slurm
hostname login
ip link set lo up
ip link add lab up type bridge
ip address add 10.9.0.100/24 dev lab
echo up
read -r _
"""
NODE = """
hostname "$1"
ip link set lo up
ip link add eth0 up type veth peer name "$1" netns /run/login
ip address add "$2/24" dev eth0
nsenter --net=/run/login ip link set "$1" up master lab
/usr/sbin/sshd
echo up
read -r _
"""
SSHD = """HostKey {work}/key
AuthorizedKeysFile {work}/key.pub
PasswordAuthentication no
StrictModes no
PidFile none
KexAlgorithms curve25519-sha256
"""
SSH = """IdentityFile {work}/key
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile {work}/known_hosts
ConnectTimeout 60
"""
SLURM = """ClusterName=lab
SlurmctldHost=n1
SlurmUser=root
StateSaveLocation=/run/slurm
SlurmdSpoolDir=/run/slurm/node
SlurmctldLogFile={work}/slurmctld.log
SlurmdLogFile={work}/slurmd.log
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SlurmdParameters=config_overrides
NodeName=n1 CPUs=1
PartitionName=all Nodes=n1 Default=YES State=UP
"""


def configure(work):
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", work / "key", check=True)
    files = {
        "known_hosts": "* " + (work / "key.pub").read_text(),
        "etc/hosts": "127.0.0.1 localhost\n10.9.0.100 login\n"
        + "".join(f"{address} {name}\n" for name, address in NODES.items()),
        "etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
        "etc/passwd": f"root::0:0::{work}:/bin/sh\nsshd:*:65534:65534::/run/sshd:/bin/false\n",
        "etc/ssh/sshd_config": SSHD.format(work=work),
        "etc/ssh/ssh_config": SSH.format(work=work),
        "etc/slurm/slurm.conf": SLURM.format(work=work),
    }
    for name, text in files.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(text)
    (work / "usr/bin").mkdir(parents=True)
    (work / "usr/sbin").mkdir()
    (work / "usr/bin/graphtop").symlink_to(GRAPHTOP)
    (work / "usr/sbin/slurmstepd").symlink_to("slurmstepd-wlm")


def only_child(pid):
    return int(run("pgrep", "-P", pid, check=True).stdout)


class Lab:
    def __init__(self, work, stack):
        self.work, self.stack, self.pids = work, stack, {}

    def on(self, host):
        """The words that run a command on that host, with none of our environment."""
        enter = ["nsenter", f"--target={self.pids[host]}", "--net", "--uts", "--mount", "--pid"]
        kept = [f"{name}={os.environ[name]}" for name in ("ASAN_OPTIONS", "NO_GCE_CHECK")]
        return [*enter, "env", "-i", "PATH=/usr/sbin:/usr/bin", f"HOME={self.work}", *kept]

    def run(self, *words, host="login", **options):
        return run(*self.on(host), *words, **options)

    def boot(self, tree):
        login = self.stack.enter_context(started(*APART, "sh", "-ec", LOGIN, "-", self.work, tree))
        self.pids["login"] = only_child(login.pid)
        self.run("sh", "-ec", ": >/run/login; mount --bind /proc/1/ns/net /run/login", check=True)
        for name, address in NODES.items():
            command = [*self.on("login"), *APART, "sh", "-ec", NODE, "-", name, address]
            node = self.stack.enter_context(started(*command))
            self.pids[name] = only_child(only_child(node.pid))

    @contextlib.contextmanager
    def cut_off(self, host):
        """Its packets vanish, as when a cable is pulled."""
        self.run("ip", "link", "set", host, "nomaster", check=True)
        self.run("ip", "neighbour", "flush", "all", check=True)
        try:
            yield
        finally:
            self.run("ip", "link", "set", host, "master", "lab", check=True)
            for each in self.pids:
                self.run("ip", "neighbour", "flush", "all", host=each, check=True)

    def start_role(self, host, python, scenario, role, addresses, **more):
        """One process of a scenario. It prints a line for each step, and one when it is armed."""
        variables = {"ROLE": role, "ADDRESSES": json.dumps(addresses), "FD": 1, "SUPERVISOR": 0}
        command = [*self.on(host), *(f"HANG_{name}={value}" for name, value in variables.items())]
        command += [f"{name}={value}" for name, value in more.items()]
        command += [python, "-B", FIXTURES / f"scenarios/{scenario}.py", "--role", role]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.stack.callback(process.stdout.close)
        return process

    def start_slurm(self):
        key = "/run/munge/key"
        for command in (
            ["mungekey", "--create", f"--keyfile={key}"],
            ["munged", "--force", f"--key-file={key}", "--log-file=/run/munge/log"]
            + ["--seed-file=/run/munge/seed"],
            ["slurmctld-wlm"],
            ["slurmd-wlm"],
        ):
            done = self.run(*command, host="n1")
            assert done.returncode == 0, done.stderr
        eventually(lambda: self.run("sinfo", "--noheader", "--format=%t").stdout == "idle\n")


@contextlib.contextmanager
def booted():
    if os.getuid() != 0:
        pytest.skip("only root can run an sshd")
    assert shutil.which("ssh-keygen"), "install openssh-client"
    architecture = run("dpkg", "--print-architecture").stdout.strip()
    tree = run(ROOT / "scripts/unpack-debs", architecture, "cluster", *PACKAGES, check=True)
    with tempfile.TemporaryDirectory() as work, contextlib.ExitStack() as stack:
        lab = Lab(Path(work), stack)
        configure(lab.work)
        lab.boot(tree.stdout.strip())
        yield lab
