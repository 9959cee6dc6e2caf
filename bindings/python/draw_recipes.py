"""Runs the examples of docs/python.md, and draws the results of its recipes into docs/pictures."""

import re
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parents[2] / "docs"


def draw(name: str, panels: dict[str, Any], labels: tuple[str, str] | None = None, **style: Any) -> None:
    figure, axes = plt.subplots(1, len(panels), figsize=(7, 3.2), layout="constrained", sharey=True)
    for own, (title, image) in zip(axes, panels.items(), strict=True):
        own.imshow(image, origin="lower", **style)
        own.set_title(title)
        if labels:
            own.set_xlabel(labels[0])
            axes[0].set_ylabel(labels[1])
        else:
            own.set(xticks=[], yticks=[])
    figure.savefig(DOCS / "pictures" / f"{name}.png", dpi=80, metadata={"Software": None})


def main() -> None:
    names: dict[str, Any] = {}
    for example in re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.DOTALL):
        exec(example, names)
    spectrograms = {"Recording": names["noisy_levels"], "Denoised": names["clean_levels"]}
    draw("audio", spectrograms, ("Seconds", "kHz"), extent=(0, 3, 0, 8), aspect="auto", cmap="magma", vmin=-20)
    draw("mri", {"Every third line": abs(names["aliased"]), "After 60 iterations": names["recovered"]}, cmap="gray")
    draw("pde", dict(zip(("t = 5", "t = 200"), names["snapshots"], strict=True)), cmap="RdBu", vmin=-0.7, vmax=0.7)


if __name__ == "__main__":
    main()
