"""Cases that are layers of models."""

import torch
import torch.nn.functional as F
from case import Inputs, Tensors, case


@case()
def conv2d_halo(inputs: Inputs) -> Tensors:
    x, w = inputs.stored("x w")
    return {"out": F.conv2d(x, w, padding=1)}


@case()
def embedding(inputs: Inputs) -> Tensors:
    token, table = inputs.stored("token table")
    return {"out": F.embedding(token.clamp(min=0), table) * (token >= 0)[:, None]}


@case()
def gemm_reduce_scatter(inputs: Inputs) -> Tensors:
    return {"out": F.linear(*inputs.stored("a w bias"))}


@case("groupnorm_offset")
def groupnorm(inputs: Inputs) -> Tensors:
    x, gamma, beta = inputs.stored("x gamma beta")
    return {"out": F.group_norm(x, 2, gamma, beta)}


@case()
def groupnorm_straddling(inputs: Inputs) -> Tensors:
    x, gamma, beta = inputs.stored("x gamma beta")
    return {"out": F.group_norm(x, 5, gamma, beta)}


@case()
def mesh_mlp(inputs: Inputs) -> Tensors:
    x, w1, w2 = inputs.stored("x w1 w2")
    return {"out": F.linear(F.linear(x, w1).relu(), w2)}


@case("moe_one_expert")
def moe(inputs: Inputs) -> Tensors:
    x, expert, gate, w, b = inputs.stored("x expert gate w b")
    rows = F.gelu(torch.einsum("th,tsoh->tso", x, w[expert]) + b[expert])
    return {"out": torch.einsum("tso,ts->to", rows, gate * (expert >= 0))}


@case()
def moe_swiglu(inputs: Inputs) -> Tensors:
    x, router, w_gate, w_up, w_down = inputs.stored("x router w_gate w_up w_down")
    logits, expert = F.linear(x, router).topk(2)
    gate, up = (torch.einsum("th,tsfh->tsf", x, w[expert]) for w in (w_gate, w_up))
    rows = torch.einsum("tsf,tshf->tsh", F.silu(gate) * up, w_down[expert])
    return {"out": torch.einsum("tsh,ts->th", rows, logits.softmax(1))}


@case()
def offsets(inputs: Inputs) -> Tensors:
    (lengths,) = inputs.stored("lengths")
    return {"out": lengths.cumsum(0) - lengths}


@case()
def reduce_scatter_bf16(inputs: Inputs) -> Tensors:
    return {"out": inputs.stored("grad")[0].sum(0).bfloat16()}


@case("reduce_scatter_uneven")
def reduce_scatter(inputs: Inputs) -> Tensors:
    return {"out": inputs.stored("grad")[0].sum(0)}


@case()
def softmax(inputs: Inputs) -> Tensors:
    return {"out": inputs.stored("x")[0].softmax(1)}


@case()
def transpose(inputs: Inputs) -> Tensors:
    return {"out": inputs.stored("x")[0].T}
