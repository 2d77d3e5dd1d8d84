"""The services of the compose files, run as plain processes from those same files.

Each container gets a loopback address of its own in place of its host name, and a folder for each volume.
"""

import json
import os
import random
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.support.processes import BIN, ROOT, background, eventually, require


def compose_config(*files):
    program = require(shutil.which("docker-compose"), "docker-compose")
    options = [part for file in files for part in ("-f", file)]
    return json.loads(subprocess.check_output([program, *options, "config", "--format", "json"], cwd=ROOT))


def postgres_program(name):
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}")) or [shutil.which(name)]
    return require(found[-1], "PostgreSQL")


class Stack(ExitStack):
    def __init__(self):
        super().__init__()
        self.services = compose_config("docker-compose.yml", "docker-compose.scale.yml")["services"]
        network = f"127.0.{random.SystemRandom().randrange(1, 255)}"
        self.hosts = {name: f"{network}.{number}" for number, name in enumerate(self.services, 2)}
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o755)
        self.processes = {}

    def start_stores(self):
        weed = require(shutil.which("weed"), "SeaweedFS")
        subprocess.run(self.command("secrets", "entrypoint"), check=True)
        self.start("seaweedfs", [weed, *self.command("seaweedfs")])
        self._start_postgres()
        program, *arguments = self.command("store-ready")
        subprocess.run([BIN / program, *arguments], env=os.environ | self.environment("store-ready"), check=True)

    def start(self, name, command, env=None, **options):
        env = self.environment(name) | (env or {})
        self.processes[name] = self.enter_context(background(command, env, cwd=self.folder, **options))

    def command(self, name, key="command"):
        return [self.localize(name, part) for part in self.services[name][key]]

    def environment(self, name):
        settings = {"BITEAI_DATA_DIR": f"{self.folder}/{name}-data"} if "build" in self.services[name] else {}
        return settings | {
            key: self.localize(name, value) for key, value in self.services[name].get("environment", {}).items()
        }

    def localize(self, name, text):
        hosts = "|".join(sorted(self.hosts, key=len, reverse=True))
        text = re.sub(
            rf"(?:^|(?<=[@= ])|(?<=//))({hosts})(?=[:/]|(?<=seaweedfs)$)", lambda host: self.hosts[host[1]], text
        )
        for volume in self.services[name].get("volumes", []):
            folder = self.folder / volume["source"]
            folder.mkdir(exist_ok=True)
            text = re.sub(rf"(^|=){volume['target']}(?=/|$)", rf"\g<1>{folder}", text)
        return text

    def sql(self, program, *arguments):
        """Runs one of PostgreSQL's client programs."""
        password = Path(self.environment("postgres")["POSTGRES_PASSWORD_FILE"]).read_text()
        env = os.environ | {"PGHOST": self.hosts["postgres"], "PGUSER": "biteai", "PGPASSWORD": password}
        return subprocess.run([postgres_program(program), *arguments], env=env, capture_output=True)

    def _start_postgres(self):
        settings, data = self.environment("postgres"), Path(self.localize("postgres", "/var/lib/postgresql/data"))
        # PostgreSQL will not run as root.
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(data, user)
        credentials = ["--username", settings["POSTGRES_USER"], "--pwfile", settings["POSTGRES_PASSWORD_FILE"]]
        initdb = [postgres_program("initdb"), data, "--auth", "scram-sha-256", "--encoding", "UTF8", *credentials]
        subprocess.run(initdb, user=user, cwd=data, check=True, capture_output=True)
        with (data / "pg_hba.conf").open("a") as rules:
            rules.write("host all all 127.0.0.0/8 scram-sha-256\n")
        self.start(
            "postgres", [postgres_program("postgres"), "-D", data, "-h", self.hosts["postgres"], "-k", data], user=user
        )
        eventually(lambda: self.sql("createdb", settings["POSTGRES_USER"]).returncode == 0)
