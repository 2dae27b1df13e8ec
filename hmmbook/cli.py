"""The `hmmbook` command."""

import argparse
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

_DEFAULT_FOLDER = "hmmbook-lessons"
_USAGE = "hmmbook lessons DIR | hmmbook lab [DIR] [JupyterLab options]"


def shipped_lessons() -> list[Path]:
    """Return the lessons in order: from the wheel or, in a checkout, from notebooks/."""
    package = Path(__file__).parent
    folder = package / "lessons" if (package / "lessons").is_dir() else package.parent / "notebooks"
    return sorted(folder.glob("*.ipynb"))


def copy_lessons(folder: Path) -> list[Path]:
    """Copy each lesson that `folder` lacks, and return where they all are."""
    folder.mkdir(parents=True, exist_ok=True)
    targets = {folder / lesson.name: lesson for lesson in shipped_lessons()}
    new = [target for target in targets if not target.exists() and not target.is_symlink()]
    for target in new:
        shutil.copyfile(targets[target], target)
    kept = len(targets) - len(new)
    print(f"Copied {len(new)} lessons to {folder}" + f"; kept {kept} already there" * bool(kept))
    return list(targets)


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    parser = argparse.ArgumentParser(prog="hmmbook", usage=_USAGE, allow_abbrev=False)
    parser.add_argument(
        "command",
        choices=["lessons", "lab"],
        help="copy the lessons out, or copy them and open JupyterLab; nothing is overwritten",
    )
    parser.add_argument("folder", nargs="?", default=_DEFAULT_FOLDER, metavar="DIR", type=Path)
    # Everything from the first option on is JupyterLab's, so `--port 8890` is not read as DIR.
    options = [n for n, word in enumerate(arguments) if word.startswith("-")]
    for_lab = arguments[:1] == ["lab"] and options and arguments[options[0]] not in ("-h", "--help")
    own = options[0] if for_lab else len(arguments)
    chosen = parser.parse_args(arguments[:own])
    try:
        lessons = copy_lessons(chosen.folder)
    except OSError as error:
        parser.exit(1, f"hmmbook: cannot copy the lessons to {chosen.folder}: {error.strerror}\n")
    if chosen.command == "lab":
        from jupyterlab.labapp import LabApp

        given = " ".join(arguments[own:])
        defaults = {
            "root_dir|notebook.dir": f"--ServerApp.root_dir={chosen.folder.resolve()}",
            "default_url": f"--LabApp.default_url=/lab/tree/{lessons[0].name}",
        }
        unset = [option for names, option in defaults.items() if not re.search(names, given)]
        # It works while the first lessons are read, so that the later ones need not wait.
        with subprocess.Popen([sys.executable, "-P", "-m", "hmmbook.warm_up"]) as compiler:
            try:
                LabApp.launch_instance([*unset, *arguments[own:]])
            finally:
                compiler.terminate()


if __name__ == "__main__":
    main()
