"""Run the lessons (all, or those named) and save their outputs."""

import os
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}


def refresh(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, store_widget_state=False, record_timing=False)
    client.execute(cwd=path.parent, env=os.environ | {"TQDM_DISABLE": "1"})
    # With no live widget to point at, a fresh clone shows each widget's static view.
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET_VIEW, None)
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    nbformat.write(notebook, path)


if __name__ == "__main__":
    every = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))
    for lesson in [Path(name) for name in sys.argv[1:]] or every:
        began = time.perf_counter()
        refresh(lesson)
        print(f"{lesson.name}: {time.perf_counter() - began:.1f} s")
