"""Work over a vocabulary that is split across ranks, in eager PyTorch."""

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import Tensor
from torch_case import Call, Case, all_gather, all_reduce


def shifted(logits: Tensor) -> Tensor:
    wide = logits.float()
    return wide.sub_(all_reduce(wide.amax(1, keepdim=True), dist.ReduceOp.MAX))


def localise(ids: Tensor, rank: int, block: int) -> tuple[Tensor, Tensor]:
    """Returns places in this rank's block, and which of the ids are in it."""
    places = ids - rank * block
    return places.clamp(0, block - 1), (places >= 0) & (places < block)


def softmax(case: Case) -> Call:
    logits = case.normal("logits", "tokens *vocab", 4)

    def call() -> dict[str, Tensor]:
        e = shifted(logits).exp_()
        return {"out": e.div_(all_reduce(e.sum(1, keepdim=True)))}

    return call


def cross_entropy(case: Case) -> Call:
    logits = case.normal("logits", "tokens *vocab", 4)
    labels = case.integers("labels", "tokens", -1, case.sizes["vocab"])[:, None]

    def call() -> dict[str, Tensor]:
        z = shifted(logits)
        places, mine = localise(labels, case.rank, z.shape[1])
        target = z.gather(1, places) * mine
        e = z.exp_()
        total, target = all_reduce(torch.stack([e.sum(1, keepdim=True), target]))
        counted = labels >= 0
        grad = e.mul_(counted / total).scatter_add_(1, places, -mine.float())
        return {
            "loss": ((total.log() - target) * counted)[:, 0],
            "grad": grad.bfloat16(),
        }

    return call


def embedding(case: Case) -> Call:
    table = case.normal("table", "*vocab hidden", 0.02)
    ids = case.integers("ids", "tokens", -1, case.sizes["vocab"])

    def call() -> dict[str, Tensor]:
        places, mine = localise(ids, case.rank, len(table))
        return {"out": all_reduce(F.embedding(places, table).mul_(mine[:, None]))}

    return call


def top_k(case: Case) -> Call:
    case.normal("logits", "tokens *vocab", 4)
    k = case.sizes["k"]
    whole = case.inputs["logits"]
    # PyTorch breaks ties as it likes, so the largest logits are made distinct.
    largest = 32 + torch.arange(2 * k, dtype=whole.dtype).expand(len(whole), -1)
    logits = case.block(
        "logits", "tokens *vocab", whole.scatter(1, whole.topk(2 * k).indices, largest)
    )

    def call() -> dict[str, Tensor]:
        values, ids = logits.topk(k)
        ids += case.rank * logits.shape[1]
        both = all_gather(torch.stack([values.double(), ids.double()]))
        values, ids = both.permute(1, 2, 0, 3).flatten(2)
        values, places = values.topk(k)
        return {"values": values.bfloat16(), "ids": ids.gather(1, places).long()}

    return call


PEERS = [softmax, cross_entropy, embedding, top_k]
