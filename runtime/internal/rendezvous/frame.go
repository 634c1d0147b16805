package rendezvous

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
)

const (
	protocol = "cclgen/1"
	maxNote  = 16 << 10
)

// A note is one step of the handshake. Rank 0 speaks first, so that a rank writes nothing to a
// listener that is not its rank 0. Then come the rank's hello, and rank 0's news until the start.
type note struct {
	// The greeting.
	Protocol string `json:",omitempty"`
	Meeting  string `json:",omitempty"` // the token's digest

	// The hello.
	Token string `json:",omitempty"`
	Rank  int    `json:",omitempty"`
	Size  int    `json:",omitempty"`

	// The news.
	Missing string `json:",omitempty"`
	Error   string `json:",omitempty"`
	Start   bool   `json:",omitempty"`
}

func frame(message []byte) []byte {
	return append(binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(message)), uint32(len(message))), message...)
}

func readFrame(r io.Reader, limit int) ([]byte, error) {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	return readBounded(r, uint64(binary.BigEndian.Uint32(header[:])), limit)
}

func readBounded(r io.Reader, length uint64, limit int) ([]byte, error) {
	if length > uint64(limit) {
		return nil, fmt.Errorf("it announced a message of %d bytes; the limit is %d", length, limit)
	}
	message := make([]byte, length)
	_, err := io.ReadFull(r, message)
	return message, err
}

func writeNote(w io.Writer, n note) error {
	text, err := json.Marshal(n)
	if err == nil {
		_, err = w.Write(frame(text))
	}
	return err
}

func readNote(r io.Reader) (n note, err error) {
	text, err := readFrame(r, maxNote)
	if err == nil {
		err = json.Unmarshal(text, &n)
	}
	return n, err
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
