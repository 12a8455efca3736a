"""deploy/nginx.conf as a real nginx on loopback. Only paths, ports and addresses are changed."""

import os
import re
import shutil
import socket
import subprocess
import time

from tests.support.postgres import free_port, private_directory, unprivileged
from tests.support.programs import require_program
from tests.support.server import ROOT

PREFIX = "/game"
SYSTEM_PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])

_BUFFERS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
_PEMS = ("fullchain.pem", "privkey.pem")
_SELF_SIGNED = (
    "req -x509 -days 1 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=relica"
    " -addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
)


class Nginx:
    """`with Nginx(["127.0.0.1:2567"]) as nginx:` serves `nginx.url` under `nginx.certificate`."""

    def __init__(self, machines):
        self._program = require_program("nginx", SYSTEM_PATH)
        self._openssl = require_program("openssl")
        self._machines = machines
        self.port, self.plain_port = free_port(), free_port()
        self.url = f"https://127.0.0.1:{self.port}{PREFIX}"

    def __enter__(self):
        self.directory = private_directory()
        self.certificate, self.key = (self.directory / name for name in _PEMS)
        inside = {"cwd": self.directory, **unprivileged()}
        making = [self._openssl, *_SELF_SIGNED.split()]
        subprocess.run(making, capture_output=True, check=True, **inside)
        (self.directory / "nginx.conf").write_text(self._configuration())
        flags = ("-p", self.directory, "-c", "nginx.conf", "-e", "error.log", "-g", "daemon off;")
        self._process = subprocess.Popen(
            [self._program, *flags], stderr=subprocess.DEVNULL, **inside
        )
        while not self._accepts():
            assert self._process.poll() is None, self.log("error")
            time.sleep(0.02)
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.directory)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def log(self, name):
        return (self.directory / f"{name}.log").read_text()

    def _accepts(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _configuration(self):
        text = (ROOT / "deploy/nginx.conf").read_text()
        for pattern, replacement in {
            r"/run/|/var/log/nginx/|/etc/letsencrypt/live/example.com/": f"{self.directory}/",
            r"(?m)^http \{": "http {" + "".join(f"{kind}_temp_path {kind};" for kind in _BUFFERS),
            r"listen 80": f"listen 127.0.0.1:{self.plain_port}",
            r"listen 443": f"listen 127.0.0.1:{self.port}",
            r"listen \[::\]:80": f"listen 127.0.0.2:{self.plain_port}",
            r"listen \[::\]:443": f"listen 127.0.0.2:{self.port}",
            r"server 127.0.0.1:2567(.*)": "".join(rf"server {one}\1" for one in self._machines),
        }.items():
            text, count = re.subn(pattern, replacement, text)
            assert count, f"deploy/nginx.conf has no {pattern}"
        return text
