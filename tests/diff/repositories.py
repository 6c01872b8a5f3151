"""Two versions of a small repository, and the answers of `lineage diff` in short forms."""

import json
import os
import shutil
import subprocess

OPTIONS = ("--dialect", "snowflake", "--database", "D", "--schema", "S")
RAW = "create table t (id int, a int, b int, k int);\ncreate table u (id int, c int, k int)"


def write(folder, files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        path = folder / (name if "." in name else f"{name}.sql")
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            path.unlink(missing_ok=True)
        else:
            path.write_text(text)


def models(**queries):
    return {name: query and f"create table {name} as\n{query}" for name, query in queries.items()}


def git(folder, *arguments):
    who = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", "-C", folder, *who, *arguments]
    done = subprocess.run(command, check=True, capture_output=True, text=True, env=environment)
    return done.stdout.strip()


def commit(folder):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "A version")
    return git(folder, "rev-parse", "HEAD")


def short(name):
    return name.rpartition(".")[2].lower()


class Answer(dict):
    @property
    def changes(self):
        words = ((c["change"], short(c["name"]), c["column"]) for c in self["changes"])
        return {" ".join(filter(None, each)).lower() for each in words}

    @property
    def broken(self):
        return {short(each["name"]) for each in self["broken"]}

    @property
    def affected(self):
        return {
            short(each["name"]): "rows" if each["rows"] else " ".join(each["columns"]).lower()
            for each in self["affected"]
        }

    @property
    def blind(self):
        return " ".join(spot["message"] for spot in self["blind_spots"])


class Differ:
    def __init__(self, run, folder):
        self.run, self.base, self.head = run, folder / "base", folder / "head"

    def text(self, files, edits, *options, status=0):
        for folder in (self.base, self.head):
            shutil.rmtree(folder, ignore_errors=True)
            write(folder, files)
        write(self.head, edits)
        return self.run("diff", self.base, self.head, *OPTIONS, *options, status=status).stdout

    def __call__(self, files, edits, *options, status=0):
        return Answer(
            json.loads(self.text(files, edits, "--format", "json", *options, status=status))
        )
