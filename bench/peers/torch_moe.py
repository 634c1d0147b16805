"""Expert parallelism in eager PyTorch: sort by expert, exchange counts, exchange rows, and back."""

from collections.abc import Callable

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import Tensor
from torch_case import Call, Case, all_to_all, for_matmul, linear

# Takes the rows that arrived, and their counts by sending rank and local expert.
Experts = Callable[[Tensor, Tensor], Tensor]


def exchange(rows: Tensor, sent: list[int], received: list[int]) -> Tensor:
    out = rows.new_empty(sum(received), rows.shape[1])
    dist.all_to_all_single(out, rows, received, sent)
    return out


def layer(case: Case, experts: Experts) -> Call:
    count, slots = case.shape("experts slots")
    x = case.uniform("x", "*tokens hidden")
    expert = case.integers("expert", "*tokens slots", 0, count, torch.int32).flatten()
    gate = case.uniform("gate", "*tokens slots", 0, 1, torch.float32)

    def call() -> dict[str, Tensor]:
        order = expert.argsort(stable=True)
        leaving = expert.bincount(minlength=count).view(case.ranks, -1)
        arriving = all_to_all(leaving)
        sent, received = leaving.sum(1).tolist(), arriving.sum(1).tolist()
        rows = exchange(x.index_select(0, order // slots), sent, received)
        home = exchange(experts(rows, arriving), received, sent)
        # One fused gather and weighted sum.
        out = F.embedding_bag(
            order.argsort().view(-1, slots),
            home,
            mode="sum",
            per_sample_weights=gate.bfloat16(),
        )
        return {"out": out}

    return call


def moe_exchange(case: Case) -> Call:
    return layer(case, lambda rows, _: rows)


def moe(case: Case) -> Call:
    w = for_matmul(case.normal("w", "*experts hidden_out hidden", 0.05))
    b = for_matmul(case.uniform("b", "*experts hidden_out"))

    def experts(rows: Tensor, counts: Tensor) -> Tensor:
        owner = (
            torch.arange(len(w)).repeat(case.ranks).repeat_interleave(counts.flatten())
        )
        out = rows.new_empty(len(rows), w.shape[1])
        for e, places in enumerate(
            owner.argsort(stable=True).split(counts.sum(0).tolist())
        ):
            h = linear(rows.index_select(0, places), w[e], b[e])
            out.index_copy_(0, places, F.gelu(h).bfloat16())
        return out

    return layer(case, experts)


PEERS = [moe_exchange, moe]
