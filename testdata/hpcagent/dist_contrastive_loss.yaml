cclgen: 1
name: dist_contrastive_loss
description: The InfoNCE loss of each image against all texts.
sizes: {batch_size: 14, embed_dim: 16}
fixed: {texts: batch_size}
params: {logit_scale: 100}
inputs:
  image_embeds: {dtype: bf16, shape: [batch_size, embed_dim], split: batch_size, fill: {normal: [0, 0.1]}}
  text_embeds:  {dtype: bf16, shape: [batch_size, embed_dim], split: batch_size, fill: {normal: [0, 0.1]}}
outputs:
  out: {dtype: bf16, shape: [batch_size], split: batch_size}
steps:
  all_texts: {all_gather: text_embeds}
  others:    {rename: all_texts, axes: {batch_size: texts}}
  dots:      {matmul: [image_embeds, others], over: embed_dim}
  logits:    logit_scale * dots
  top:       {max: logits, over: texts}
  e:         exp(logits - top)
  total:     {sum: e, over: texts}
  paired:    image_embeds * text_embeds
  own:       {sum: paired, over: embed_dim}
  out:       top + log(total) - logit_scale * own
