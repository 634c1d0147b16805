package control

import (
	"encoding/binary"
	"errors"
)

// MaxMessage bounds one message on a Link, and so all ranks' parts of an Exchange together.
const MaxMessage = 256 << 20

// A kind is the first byte of a message between Members. A call's kind goes to rank 0 when a rank
// enters the call, and comes back with the result.
type kind byte

const (
	kindNone kind = iota
	kindExchange
	kindFinish
	kindFailure // to rank 0 a proposal, from it the verdict
	kindHeartbeat
	kindReceipt // for the exit code
)

var callNames = map[kind]string{kindExchange: "an exchange", kindFinish: "the end of the job"}

var errMalformed = errors.New("it sent a malformed control message; run the same build on every rank")

// encode puts each part after its length.
func encode(k kind, parts ...[]byte) []byte {
	message := []byte{byte(k)}
	for _, part := range parts {
		message = append(binary.AppendUvarint(message, uint64(len(part))), part...)
	}
	return message
}

func decode(message []byte) (k kind, parts [][]byte, err error) {
	if len(message) == 0 {
		return kindNone, nil, errMalformed
	}
	for rest := message[1:]; len(rest) > 0; {
		length, n := binary.Uvarint(rest)
		if n <= 0 || length > uint64(len(rest)-n) {
			return kindNone, nil, errMalformed
		}
		end := n + int(length)
		parts, rest = append(parts, rest[n:end:end]), rest[end:]
	}
	return kind(message[0]), parts, nil
}

func encodeInt(value int) []byte { return binary.AppendVarint(nil, int64(value)) }

func decodeInt(part []byte) int {
	value, _ := binary.Varint(part)
	return int(value)
}

func encodeFailure(f Failure) []byte {
	var lost []byte
	if f.Lost {
		lost = []byte{1}
	}
	if len(f.Detail) > MaxMessage/2 {
		f.Detail = nil // the verdict must get through
	}
	return encode(kindFailure, encodeInt(f.Rank), lost, []byte(f.Text), f.Detail)
}

const failureParts = 4

func decodeFailure(parts [][]byte) Failure {
	f := Failure{Rank: decodeInt(parts[0]), Lost: len(parts[1]) > 0, Text: string(parts[2])}
	if len(parts[3]) > 0 {
		f.Detail = parts[3]
	}
	return f
}
