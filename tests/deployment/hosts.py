"""Machines on a private network: each has its own network namespace and its own process ids."""

import os
import signal
import subprocess
import tempfile
from contextlib import suppress

from load.processes import parent_of
from tests.deployment.nginx import SYSTEM_PATH
from tests.support.server import RELICA, ServerProcess

NETWORK = "10.77.0.0/24"
HUB = "10.77.0.1"
"""Where the database, nginx and the bots are."""
PORT = 2567

OWN_PIDS = ("unshare", "--pid", "--fork", "--kill-child", "--mount-proc")
OWN_WORLD = (*OWN_PIDS, "--net", "--ipc")
"""Its command has no route out. When that ends, the kernel ends and removes all that it made."""


def _run(command, text=None):
    done = subprocess.run(command.split(), input=text, stdout=subprocess.PIPE, text=True)
    done.check_returncode()
    return done.stdout


def lay_network():
    assert os.getpid() == 1, "this changes mounts and links, so run it only under OWN_WORLD"
    os.environ["PATH"] = SYSTEM_PATH
    # `ip` keeps its namespaces under /run. This mount, and whatever is put on it, ends with us.
    _run("mount -t tmpfs tmpfs /run")
    tempfile.tempdir = "/run"
    _run("ip link set lo up")
    _run("ip link add name lan type bridge")
    _run(f"ip address add {HUB}/24 dev lan")
    _run("ip link set lan up")


class Host:
    def __init__(self, number, logs):
        self.name, ip = f"host{number}", f"{HUB}{number}"
        self.address = f"{ip}:{PORT}"
        self._inside = f"ip netns exec {self.name}"
        _run(f"ip netns add {self.name}")
        _run(f"ip link add name {self.name} type veth peer name eth0 netns {self.name}")
        _run(f"ip link set {self.name} master lan up")
        _run(f"{self._inside} ip address add {ip}/24 dev eth0")
        _run(f"{self._inside} ip link set eth0 up")
        _run(f"{self._inside} ip link set lo up")
        (logs / self.name).mkdir(parents=True, exist_ok=True)
        command = (*self._inside.split(), *OWN_PIDS, *RELICA, "serve")
        self.server = ServerProcess(logs / self.name, "--host", ip, command=command)
        self.server.port = PORT

    def start(self, **settings):
        """With the settings that it last had, and these."""
        self.server.env |= {f"RELICA_{name.upper()}": str(it) for name, it in settings.items()}
        self.server.start()

    def signal(self, number):
        """To everything on the machine."""
        for pid in self._pids():
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def stop(self):
        """As systemd does. Returns the exit status."""
        (main,) = (pid for pid in self._pids() if parent_of(pid) == self.server.process.pid)
        os.kill(main, signal.SIGTERM)
        return self.server.process.wait(120)

    def cut_off_from(self, port):
        """Packets to and from that port of the hub vanish. Peers and nginx still get through."""
        rules = f"""table ip cut {{
            chain leaving {{ type filter hook output priority 0; tcp dport {port} drop; }}
            chain arriving {{ type filter hook input priority 0; tcp sport {port} drop; }}
        }}"""
        _run(f"{self._inside} nft -f -", rules)

    def reconnect(self):
        _run(f"{self._inside} nft delete table ip cut")

    def _pids(self):
        return map(int, _run(f"ip netns pids {self.name}").split())
