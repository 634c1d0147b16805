cclgen: 1
name: odd-names.v2
description: "Reserved names, and every rule on sizes. */ ${HOME} ??/ \"quoted\" \\"
sizes: {int: 12, max: 2, comm: int / max, again: flat, EOF: 3, _1: 1, root: 0, part: 1, both: EOF + part, k: 1}
fixed: {flat: comm * max, new: 2 - ranks % 2, spare: EOF - 1}
mesh: {rows: new, cols: ranks / rows}
params: {workspace: 0.5, a__b: 2}
inputs:
  class:   {dtype: f32, shape: [int, EOF], split: {int: cols}}
  tensors: {dtype: f16, shape: [EOF, _1], root: {rows: root}}
outputs:
  a_b:    {dtype: f32, shape: [again, both]}
  params: {dtype: f16, shape: [EOF, _1]}
steps:
  heads:  {reshape: class, from: [int], into: [comm, max]}
  line:   {reshape: heads, from: [comm, max], into: [flat]}
  named:  {rename: line, axes: {flat: again}}
  whole:  {all_gather: named, across: cols}
  piece:  {slice: whole, along: EOF, start: k, into: part}
  joined: {concat: [whole, piece], along: [EOF, part], into: both}
  a_b:    joined * workspace + a__b
  params: {broadcast: tensors, across: rows}
