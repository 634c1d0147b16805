package control

// Link carries small messages between rank 0 and each other process, in order. Its methods may be
// called at the same time, from any goroutine.
type Link interface {
	// Send does not wait for the peer, and keeps message. Either end is rank 0.
	Send(to int, message []byte) error

	// Receive blocks until a message comes. An error with from >= 0 says that this peer is lost, and
	// comes once. After Close, or when the whole link fails, from is -1.
	Receive() (from int, message []byte, err error)

	// Close first delivers what was sent, if that takes no more than a moment.
	Close() error
}
