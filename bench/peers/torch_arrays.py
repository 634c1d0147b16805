"""An optimiser's step, a stencil and a scan, in eager PyTorch."""

import torch
import torch.distributed as dist
from torch import Tensor
from torch.optim.adamw import adamw
from torch_case import Call, Case, all_gather


def sharded_adam(case: Case) -> Call:
    """PyTorch's fused AdamW, which updates the state in place."""
    grad = case.normal("grad", "*ranks n", 0.01, torch.float32)
    master = case.normal("master", "*n", 0.02, torch.float32).clone()
    m = case.normal("m", "*n", 0.001, torch.float32).clone()
    v = case.uniform("v", "*n", 0, 1e-6, torch.float32).clone()
    mine, steps_before = torch.empty_like(master), torch.tensor(9.0)

    def call() -> dict[str, Tensor]:
        dist.reduce_scatter_tensor(mine, grad)
        adamw(
            [master],
            [mine.div_(case.ranks)],
            [m],
            [v],
            [],
            [steps_before],
            fused=True,
            amsgrad=False,
            maximize=False,
            lr=1e-3,
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            weight_decay=0.01,
        )
        weights = all_gather(master.bfloat16()).flatten()
        return {"weights": weights, "new_master": master, "new_m": m, "new_v": v}

    return call


def stencil(case: Case) -> Call:
    u = case.uniform("u", "*rows cols", 0, 1, torch.float64)
    alpha = 0.2
    edges = [(case.rank - 1, 0), (case.rank + 1, -1)]
    halos = [
        (to, row, torch.empty_like(u[0])) for to, row in edges if 0 <= to < case.ranks
    ]

    def call() -> dict[str, Tensor]:
        pending = [dist.isend(u[row], to) for to, row, _ in halos]
        pending += [dist.irecv(halo, to) for to, _, halo in halos]
        out = u * (1 - 4 * alpha)
        out[1:].add_(u[:-1], alpha=alpha)
        out[:-1].add_(u[1:], alpha=alpha)
        out[:, 1:].add_(u[:, :-1], alpha=alpha)
        out[:, :-1].add_(u[:, 1:], alpha=alpha)
        for work in pending:
            work.wait()
        for _, row, halo in halos:
            out[row].add_(halo, alpha=alpha)
        return {"out": out}

    return call


def scan(case: Case) -> Call:
    x = case.uniform("x", "*n", 0, 1, torch.float32)

    def call() -> dict[str, Tensor]:
        out = x.cumsum(0)
        return {"out": out.add_(all_gather(out[-1:])[: case.rank].sum())}

    return call


PEERS = [sharded_adam, stencil, scan]
