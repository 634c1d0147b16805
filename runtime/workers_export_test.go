package cclgenrt

// TakeTurns makes the workers launch as they do on a GPU.
func (w *Workers) TakeTurns() { w.ordered = true }
