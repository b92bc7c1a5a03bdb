"""Installs each tool once, in an environment of its own."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
CACHE = ROOT / ".e2e_cache"
LOCKS = Path(__file__).with_name("locks")
UV = "uv==0.13.15"


def python_environment(name):
    """The `bin` folder of an environment that holds exactly `locks/NAME.txt`."""
    lock = LOCKS / f"{name}.txt"

    def install(folder):
        subprocess.run([_uv(), "venv", "-q", "--python", sys.executable, folder], check=True)
        subprocess.run([_uv(), "pip", "sync", "-q", "--python", folder, lock], check=True)

    return _cached(name, lock.read_text(), install) / "bin"


def jars(example, *arguments, root=EXAMPLES):
    """The folder that the example's own `fetch-jars.sh` fills."""
    source = root / example

    def fetch(folder):
        shutil.copytree(source, folder)
        subprocess.run(["./fetch-jars.sh", *arguments], cwd=folder, check=True)

    recipe = "".join(path.read_text() for path in (source / "fetch-jars.sh", source / "pom.xml") if path.exists())
    return _cached("-".join([example, *arguments, "jars"]), recipe, fetch) / "jars"


def _uv():
    def install(folder):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", "--disable-pip-version-check", UV], check=True)

    return _cached("uv", UV, install) / "bin/uv"


def _cached(name, recipe, install):
    """The stamp is written last, so an install that was cut short is done again."""
    folder = CACHE / name
    stamp = folder / "installed"
    if not stamp.exists() or stamp.read_text() != recipe:
        print(f"Installing {name} into {folder.relative_to(ROOT)}", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        CACHE.mkdir(exist_ok=True)
        install(folder)
        stamp.write_text(recipe)
    return folder
