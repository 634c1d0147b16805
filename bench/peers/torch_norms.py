"""Norms over a split axis, in eager PyTorch."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_case import EPS, Call, Case, all_reduce


def normalise(
    x: Tensor, dims: tuple[int, ...], gamma: Tensor, beta: Tensor, ranks: int
) -> Tensor:
    wide = x.float()
    var, mean = torch.var_mean(wide, dims, correction=0, keepdim=True)
    mean, square = all_reduce(torch.stack([mean, var + mean * mean])) / ranks
    scale = torch.rsqrt(square - mean * mean + EPS)
    return wide.sub_(mean).mul_(scale).mul_(gamma).add_(beta).to(x.dtype)


def groupnorm(case: Case) -> Call:
    """One group, which spans all ranks."""
    x = case.uniform("x", "batch *channels pixels")
    gamma = case.uniform("gamma", "*channels").float()[:, None]
    beta = case.uniform("beta", "*channels").float()[:, None]
    return lambda: {"out": normalise(x, (1, 2), gamma, beta, case.ranks)}


def groupnorm_alone(case: Case) -> Call:
    """The fused norm of this rank's block, with no communication."""
    x = case.uniform("x", "batch *channels pixels")
    gamma = case.uniform("gamma", "*channels")
    beta = case.uniform("beta", "*channels")
    return lambda: {"out": F.group_norm(x, 1, gamma, beta, EPS)}


def layernorm(case: Case) -> Call:
    x = case.normal("x", "tokens *hidden", 2)
    gamma = case.uniform("gamma", "*hidden", 0.5, 1.5).float()
    beta = case.uniform("beta", "*hidden").float()
    return lambda: {"out": normalise(x, (1,), gamma, beta, case.ranks)}


def batchnorm(case: Case) -> Call:
    x = case.normal("x", "*batch channels pixels", 2)
    gamma = case.uniform("gamma", "channels", 0.5, 1.5, torch.float32)
    beta = case.uniform("beta", "channels", dtype=torch.float32)

    def call() -> dict[str, Tensor]:
        var, mean = torch.var_mean(x.float(), (0, 2), correction=0)
        mean, square = all_reduce(torch.stack([mean, var + mean * mean])) / case.ranks
        return {
            "out": F.batch_norm(x, mean, square - mean * mean, gamma, beta, eps=EPS)
        }

    return call


def rmsnorm(case: Case) -> Call:
    x = case.normal("x", "tokens *hidden", 2)
    gamma = case.uniform("gamma", "*hidden", 0.5, 1.5).float()

    def call() -> dict[str, Tensor]:
        wide = x.float()
        power = all_reduce(wide.square().mean(1, keepdim=True)) / case.ranks
        return {"out": wide.mul_(torch.rsqrt(power + EPS)).mul_(gamma).bfloat16()}

    return call


def all_reduce_rmsnorm(case: Case) -> Call:
    x = case.uniform("x", "*ranks tokens hidden")
    residual = case.normal("residual", "tokens hidden")
    gamma = case.uniform("gamma", "hidden", 0.5, 1.5)

    def call() -> dict[str, Tensor]:
        total = all_reduce(x.clone()).add_(residual)
        return {
            "out": F.rms_norm(total, gamma.shape, gamma, EPS),
            "new_residual": total,
        }

    return call


PEERS = [groupnorm, groupnorm_alone, layernorm, batchnorm, rmsnorm, all_reduce_rmsnorm]
