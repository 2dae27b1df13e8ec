"""The time from a click or a key to the painted frame, in real JupyterLab.

Usage: python -m benchmarks.in_browser
"""

import statistics
import tempfile
from pathlib import Path

from tests.lab import browser, running_lab

SETUP = """
import hmmbook as hb, numpy as np
paper = hb.examples.antibiotics()
def viterbi(states, length):
    rng = np.random.default_rng(0)
    rows = lambda count, size: rng.dirichlet(np.ones(size), count)
    start, *moves = rows(states + 1, states)
    model = hb.HMM(start=start, transitions=moves, emissions=rows(states, 5))
    return model.viterbi(rng.integers(0, 5, length))
"""
INTERACT = """
import ipywidgets, matplotlib.pyplot as plt
values = viterbi({states}, {length}).values
def draw(time):
    for (t, j), value in np.ndenumerate(values[:time]):
        plt.text(t, j, f"{{value:.3g}}")
    for j in range(values.shape[1] * (time > 1)):
        plt.plot([time - 2, time - 1], [j, 0])
    plt.axis([-1, len(values), -1, values.shape[1]])
slider = ipywidgets.IntSlider(2, 1, {length})
for text, step in (("Back", -1), ("Next", 1)):
    button = ipywidgets.Button(description=text)
    button.on_click(lambda _, step=step: setattr(slider, "value", slider.value + step))
    display(button)
ipywidgets.interact(draw, time=slider);
"""
VIEWS = {
    "stepper, 3 × 5": "hb.stepper(viterbi(3, 5), time=2)",
    "matplotlib with `interact`, 3 × 5": INTERACT.format(states=3, length=5),
    "stepper, 10 × 30": "hb.stepper(viterbi(10, 30), time=15)",
    "matplotlib with `interact`, 10 × 30": INTERACT.format(states=10, length=30)
    + "slider.value = 15",
    "stepper, 3 × 1,000,000, at step 500,000": "hb.stepper(viterbi(3, 10**6), time=500_000)",
    "explorer, 3 × 5, an entry edited": "hb.explorer(paper.model, paper.observations)",
}
# Waits until both the drawing and the typeset formula are new, and then for that frame's paint.
MEASURE = """async (turn) => {
  const cell = document.querySelectorAll(".jp-Cell .jp-Cell-outputArea")[1];
  const selectors = [".hmmbook-canvas svg, img", "mjx-container, img"];
  const parts = () => selectors.map((selector) => cell.querySelector(selector));
  const before = parts(), box = cell.querySelector(".widget-gridbox input");
  const began = performance.now();
  if (box) {
    box.value = turn % 2 ? "0.4" : "0.5";
    box.dispatchEvent(new Event("input", { bubbles: true }));
  } else {
    const name = turn % 2 ? "Back" : "Next";
    [...cell.querySelectorAll("button")].find((b) => b.textContent.includes(name)).click();
  }
  const frame = () => new Promise(requestAnimationFrame);
  do await frame(); while (!parts().every((part, n) => part && part !== before[n]));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - began;
}"""


def main():
    print("| View | Median, click to painted frame |\n|---|---|")
    with (
        tempfile.TemporaryDirectory() as home,
        browser() as chromium,
        running_lab(Path(home), chromium) as lab,
    ):
        for name, code in VIEWS.items():
            page = lab.run(SETUP, code)
            page.wait_for_selector(".jp-OutputArea mjx-container, .jp-OutputArea img")
            page.wait_for_timeout(3_000)
            times = [
                (page.evaluate(MEASURE, turn), page.wait_for_timeout(150))[0] for turn in range(24)
            ]
            print(f"| {name} | {statistics.median(times[4:]):.0f} ms |", flush=True)
            page.close()


if __name__ == "__main__":
    main()
