"""Install facerec into an empty environment and use it from another folder, as a stranger would.

uv run scripts/check_install.py                              # the wheel, quickly
uv run scripts/check_install.py --full --python python3.13   # the wheel and a git URL, by pip, with the whole demo
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from facerec.data.layouts import default_root, image_reader
from facerec.data.models import model_path

CHECKOUT = Path(__file__).resolve().parent.parent
BIN = "Scripts" if os.name == "nt" else "bin"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--full", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        call("uv", "build", "--quiet", "--out-dir", scratch / "dist", CHECKOUT)
        (wheel,) = (scratch / "dist").glob("*.whl")
        for source in [wheel, f"git+{CHECKOUT.as_uri()}"] if options.full else [wheel]:
            home = scratch / "home"
            use(install(source, options.python, home / "env", by_pip=options.full), home, whole_demo=options.full)
            shutil.rmtree(home)
            print(f"Installed and ran {getattr(source, 'name', source)}.")


def install(source: Path | str, python: str, environment: Path, by_pip: bool) -> Path:
    """Install with wheels alone, so that no compiler can be needed, and return the command."""
    own_python = environment / BIN / "python"
    if by_pip:
        call(python, "-m", "venv", environment)
        call(own_python, "-m", "pip", "install", "--quiet", "--only-binary=:all:", "--no-binary=facerec-study", source)
    else:
        call("uv", "venv", "--quiet", "--python", python, environment)
        call("uv", "pip", "install", "--quiet", "--python", own_python, "--only-binary=:all:", source)
    return environment / BIN / "facerec"


def use(facerec: Path, home: Path, whole_demo: bool) -> None:
    for path in (f"s{person}/{shot}" for person in range(1, 6) for shot in (1, 2, 3)):
        (home / "faces" / path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image_reader("demo")(default_root("demo") / f"{path}.pgm")).save(home / "faces" / f"{path}.png")
    demo = ["demo"] if whole_demo else ["run", "demo", "--experiment", "clean", "--alignment", "fixed"]
    call(facerec, *demo, "--out", "demo", cwd=home)
    with_models = os.environ | {"FACEREC_MODELS": str(model_path("landmarks-5").parent)}
    call(facerec, "init", "faces", cwd=home)
    call(facerec, "run", "faces", "--out", "own", cwd=home, env=with_models)
    for file in ("demo/report.html", "own/report.html", "own/rates.csv"):
        if not (home / file).stat().st_size:
            sys.exit(f"{file} is empty")


def call(*command: object, **options: object) -> None:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{' '.join(done.args)} failed:\n{done.stdout}{done.stderr}")


if __name__ == "__main__":
    main()
