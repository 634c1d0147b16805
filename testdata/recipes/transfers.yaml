cclgen: 1
name: transfers
description: All-to-all, and collectives with max_bytes. Each NAME_whole is NAME without the bound.
sizes: {b: 3, m: 7, h: 2, n: 10, k: 5, bound: 200, pieces: 2, last: ranks - 1}
inputs:
  x:      {dtype: i64, shape: [b, m, h, n, k], split: m}
  cols:   {dtype: f16, shape: [m, n], split: n}
  rows:   {dtype: u8, shape: [m, n], split: m}
  terms:  {dtype: f32, shape: [m, n], partial: sum}
  halves: {dtype: bf16, shape: [m, n, k], partial: sum}
  peaks:  {dtype: f32, shape: [m, n], partial: max}
  flags:  {dtype: i32, shape: [m, n], partial: any}
  spent:  {dtype: f32, shape: [m, n], partial: avg}
  held:   {dtype: f16, shape: [m, n], root: last}
outputs:
  moved:        {dtype: i64, shape: [b, m, h, n, k], split: n}
  moved_whole:  {dtype: i64, shape: [b, m, h, n, k], split: n}
  piped:        {dtype: i64, shape: [b, m, h, n, k], split: n}
  turned:       {dtype: f16, shape: [m, n], split: m}
  joined:       {dtype: f16, shape: [m, n]}
  stacked:      {dtype: u8, shape: [m, n]}
  dealt:        {dtype: f32, shape: [m, n], split: m}
  dealt_whole:  {dtype: f32, shape: [m, n], split: m}
  inner:        {dtype: bf16, shape: [m, n, k], split: n}
  inner_whole:  {dtype: bf16, shape: [m, n, k], split: n}
  summed:       {dtype: bf16, shape: [m, n, k]}
  summed_whole: {dtype: bf16, shape: [m, n, k]}
  plain:        {dtype: f32, shape: [m, n]}
  top:          {dtype: f32, shape: [m, n], split: n}
  seen:         {dtype: i32, shape: [m, n]}
  mean:         {dtype: f32, shape: [m, n], split: m}
  tiled:        {dtype: f32, shape: [m, n], split: m}
  told:         {dtype: f16, shape: [m, n]}
  handed:       {dtype: f16, shape: [m, n], split: m}
  striped:      {dtype: f16, shape: [m, n], split: n}
  fetched:      {dtype: f16, shape: [m, n], root: last}
  piled:        {dtype: f32, shape: [m, n], root: 0}
  folded:       {dtype: bf16, shape: [m, n, k], root: 0}
  added:        {dtype: f32, shape: [m, n], root: last}
steps:
  moved:        {all_to_all: x, split: n, max_bytes: bound, chunks: pieces}
  moved_whole:  {all_to_all: x, split: n}
  doubled:      x * 2
  passed:       {all_to_all: doubled, split: n, chunks: pieces}
  piped:        passed + 1
  turned:       {all_to_all: cols, split: m, max_bytes: bound}
  joined:       {all_gather: cols, max_bytes: bound}
  stacked:      {all_gather: rows, max_bytes: bound, in_place: true}
  dealt:        {reduce_scatter: terms, split: m, max_bytes: bound}
  dealt_whole:  {reduce_scatter: terms, split: m}
  inner:        {reduce_scatter: halves, split: n, max_bytes: bound}
  inner_whole:  {reduce_scatter: halves, split: n}
  summed:       {all_reduce: halves, max_bytes: bound, chunks: pieces}
  summed_whole: {all_reduce: halves}
  plain:        {all_reduce: terms, max_bytes: bound}
  top:          {reduce_scatter: peaks, split: n, max_bytes: bound}
  seen:         {all_reduce: flags, max_bytes: bound}
  mean:         {reduce_scatter: spent, split: m, max_bytes: bound, in_place: true}
  scaled:       terms * 3
  sliced:       {reduce_scatter: scaled, split: m, max_bytes: bound, chunks: pieces}
  tiled:        sliced + 1
  told:         {broadcast: held, max_bytes: bound, chunks: pieces}
  handed:       {scatter: held, split: m, max_bytes: bound, in_place: true}
  striped:      {scatter: told_again, split: n, max_bytes: bound, chunks: pieces}
  told_again:   {expr: told, root: 0}
  fetched:      {gather: cols, root: last, max_bytes: bound}
  piled:        {gather: dealt, root: 0, max_bytes: bound}
  folded:       {reduce: halves, root: 0, max_bytes: bound, chunks: pieces}
  added:        {reduce: terms, root: last, max_bytes: bound}
