"""Build skarg into dist/, install it as a user would, and run the main job: `make check-install`.

The sdist and the wheel come from the working tree, and the install by git URL from the last commit.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import venv
import zipfile
from email import message_from_bytes
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DIST = ROOT / "dist"
MAIN_JOB = Path(__file__).resolve().with_name("main_job.py")
# Files that only make sense in a repository.
NOT_SHIPPED = (".ci/", ".github/", ".pre-commit-config.yaml")
MOST_BYTES = {".whl": 98e6, ".gz": 100e6}


def run(*command, **options):
    if subprocess.run(command, **options).returncode:
        sys.exit(f"This failed: {' '.join(map(str, command))}")


def build():
    shutil.rmtree(DIST, ignore_errors=True)
    # With neither --sdist nor --wheel, the wheel is built from the sdist.
    run(sys.executable, "-m", "build", "--quiet", "--no-isolation", "--outdir", DIST, ROOT)
    [sdist], [wheel] = DIST.glob("*.tar.gz"), DIST.glob("*-py3-none-any.whl")
    run(sys.executable, "-m", "twine", "check", "--strict", sdist, wheel)
    return sdist, wheel


def check_contents(sdist, wheel):
    listing = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, encoding="utf-8")
    tracked = set(listing.split("\0")[:-1])
    with tarfile.open(sdist) as archive:
        in_sdist = {name.partition("/")[2] for name in archive.getnames()} - {"PKG-INFO"}
    with zipfile.ZipFile(wheel) as archive:
        in_wheel = {name for name in archive.namelist() if ".dist-info/" not in name}
        [name] = [name for name in archive.namelist() if name.endswith(".dist-info/METADATA")]
        metadata = message_from_bytes(archive.read(name))

    check_files(sdist, in_sdist, {name for name in tracked if not name.startswith(NOT_SHIPPED)})
    check_files(wheel, in_wheel, {name for name in tracked if name.startswith("skarg/")})
    credits = {"LICENSE", *(name for name in tracked if name.endswith("/MODEL_CARD.md"))}
    if missing := credits - set(metadata.get_all("License-File")):
        sys.exit(f"license-files in pyproject.toml lacks {sorted(missing)}.")
    if f"\n## {metadata['Version']}" not in (ROOT / "CHANGELOG.md").read_text("utf-8"):
        sys.exit(f"CHANGELOG.md has no section for {metadata['Version']}.")


def check_files(archive, found, expected):
    if missing := sorted(expected - found):
        sys.exit(f"{archive.name} lacks {missing}, which git tracks.")
    if junk := sorted(found - expected):
        sys.exit(f"{archive.name} holds {junk}. Add them to git, ignore them or delete them.")
    if (size := archive.stat().st_size) > MOST_BYTES[archive.suffix]:
        sys.exit(f"{archive.name} has grown to {size / 1e6:.0f} MB.")
    print(f"{archive.name}: {len(found)} files, {size / 1e6:.1f} MB", flush=True)


def check_installs(wheel, folder):
    venv.create(folder / "venv", with_pip=True)
    python = folder / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    own = ("HF_", "PYTHON", "SKARG_")
    variables = {k: v for k, v in os.environ.items() if not k.startswith(own)}

    def pip(*arguments):
        run(python, "-m", "pip", "--quiet", *arguments, cwd=folder, env=variables)

    # Older pips refuse a URL with no host.
    url = ROOT.as_uri().replace("file://", "git+file://localhost", 1)
    for name, requirement, options in [
        ("wheel", wheel, []),
        ("git", f"skarg[plot] @ {url}", ["--plot"]),
    ]:
        print(f"Installing {requirement}", flush=True)
        pip("install", "--no-compile", "--constraint", ROOT / "constraints.txt", requirement)
        (job := folder / name).mkdir()
        # Empty caches, so that all must come from the installed package.
        bare = {"SKARG_CACHE": f"{job}/cache", "HF_HOME": f"{job}/hub"}
        run(python, shutil.copy(MAIN_JOB, job), *options, cwd=job, env=variables | bare)
        pip("uninstall", "--yes", "skarg")


if __name__ == "__main__":
    sdist, wheel = build()
    check_contents(sdist, wheel)
    with tempfile.TemporaryDirectory(prefix="skarg-install-") as folder:
        check_installs(wheel, Path(folder))
    print("Both installs work.")
