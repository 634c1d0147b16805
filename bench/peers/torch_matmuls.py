"""Linear layers and attention, in eager PyTorch."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_case import (
    Call,
    Case,
    all_gather,
    all_reduce,
    all_to_all,
    for_matmul,
    linear,
)


def matmul_alone(case: Case, stored: torch.dtype, multiplied: torch.dtype) -> Call:
    a = case.uniform("a", "m *k", dtype=stored)
    w = case.normal("w", "n *k", 0.02, stored)
    return lambda: {"part": F.linear(a.to(multiplied), w.to(multiplied)).to(stored)}


def matmul_bf16(case: Case) -> Call:
    return matmul_alone(case, torch.bfloat16, torch.bfloat16)


def matmul_bf16_widened(case: Case) -> Call:
    return matmul_alone(case, torch.bfloat16, torch.float32)


def matmul_f32(case: Case) -> Call:
    return matmul_alone(case, torch.float32, torch.float32)


def gemm_all_reduce(case: Case) -> Call:
    a = case.uniform("a", "m *k")
    w = for_matmul(case.normal("w", "n *k", 0.02))
    return lambda: {"out": all_reduce(linear(a, w).bfloat16())}


def all_gather_gemm(case: Case) -> Call:
    a = case.uniform("a", "*m k")
    w = for_matmul(case.normal("w", "*n k", 0.02))
    return lambda: {"out": linear(all_gather(a).flatten(0, 1), w).bfloat16()}


def flash_decoding(case: Case) -> Call:
    q = case.normal("q", "batch kv_heads group dim")
    k = case.normal("k", "batch kv_heads *splits keys dim").flatten(2, 3)
    v = case.normal("v", "batch kv_heads *splits keys dim").flatten(2, 3)
    keys, dim = k.shape[2:]
    length = case.integers("length", "batch", 1, keys * case.ranks, torch.int32)
    places = torch.arange(keys) + case.rank * keys

    def call() -> dict[str, Tensor]:
        scores = (for_matmul(q) @ for_matmul(k).mT).float().mul_(dim**-0.5)
        scores.masked_fill_(places >= length[:, None, None, None], -1e30)
        values = for_matmul(v)
        mine = scores.softmax(-1).to(values.dtype) @ values
        parts = all_gather(torch.cat([mine, scores.logsumexp(-1, keepdim=True)], -1))
        return {"out": (parts[..., :-1] * parts[..., -1:].softmax(0)).sum(0).bfloat16()}

    return call


def ulysses_attention(case: Case) -> Call:
    """PyTorch's fused attention between two all-to-alls."""
    qkv = [case.normal(name, "*tokens heads dim") for name in "qkv"]

    def call() -> dict[str, Tensor]:
        by_owner = torch.stack(qkv, 1).unflatten(2, (case.ranks, -1)).movedim(2, 0)
        mine = for_matmul(all_to_all(by_owner)).flatten(0, 1)  # tokens, 3, heads, dim
        q, k, v = mine.permute(1, 2, 0, 3)[:, None]
        out = F.scaled_dot_product_attention(q, k, v, is_causal=True)[0].bfloat16()
        home = all_to_all(out.transpose(0, 1).unflatten(0, (case.ranks, -1)))
        return {"out": home.transpose(0, 1).flatten(1, 2)}

    return call


PEERS = [
    matmul_bf16,
    matmul_bf16_widened,
    matmul_f32,
    gemm_all_reduce,
    all_gather_gemm,
    flash_decoding,
    ulysses_attention,
]
