"""The inputs of a case, and the table of cases."""

from collections.abc import Callable
from pathlib import Path

import torch
from numpy.random import RandomState  # whose streams are the same in every release
from safetensors.torch import load_file
from torch import Tensor

Tensors = dict[str, Tensor]


def wide(x: Tensor) -> Tensor:
    return x.double() if x.is_floating_point() else x.long()


class Inputs:
    """Keeps each input in the recipe's dtype, and hands it out in float64 or int64."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.tensors: Tensors = {}
        self.random = RandomState(0)

    def given(self, name: str, x: Tensor) -> Tensor:
        self.tensors[name] = x
        return wide(x)

    def stored(self, names: str) -> list[Tensor]:
        """Reads inputs that are data of the case, and are not drawn here."""
        file = load_file(self.folder / "inputs.safetensors")
        return [self.given(name, file[name].clone()) for name in names.split()]

    def floats(self, name: str, low: float, high: float, *shape: int) -> Tensor:
        drawn = torch.tensor(self.random.uniform(low, high, shape))
        return self.given(name, drawn.float())

    def integers(self, name: str, low: int, high: int, *shape: int) -> Tensor:
        drawn = torch.tensor(self.random.randint(low, high, shape))
        return self.given(name, drawn.int())


Case = Callable[[Inputs], Tensors]

CASES: dict[str, Case] = {}


def case(*others: str) -> Callable[[Case], Case]:
    """Makes a function the case of the folder with its name, and of the others."""

    def register(function: Case) -> Case:
        CASES.update(dict.fromkeys([function.__name__, *others], function))
        return function

    return register
