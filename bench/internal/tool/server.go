package tool

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"strings"
)

// Server is a process that answers each line of JSON with a line. It is kept between requests, since PyTorch takes
// seconds to load.
type Server struct {
	Process  *exec.Cmd // nil unless it runs
	requests io.WriteCloser
	answers  *bufio.Scanner
}

// Start starts the process.
func (s *Server) Start(process *exec.Cmd) (err error) {
	if s.requests, err = process.StdinPipe(); err != nil {
		return err
	}
	stdout, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	s.Process, s.answers = process, bufio.NewScanner(stdout)
	return nil
}

// Ask returns the rest of the next line that starts with prefix. If none comes, it stops the server.
func (s *Server) Ask(request any, prefix string) (answer string, err error) {
	err = json.NewEncoder(s.requests).Encode(request)
	for err == nil && s.answers.Scan() {
		if answer, ok := strings.CutPrefix(s.answers.Text(), prefix); ok {
			return answer, nil
		}
	}
	return "", errors.Join(errors.New("the PyTorch process has ended"), err, s.Stop())
}

// Stop ends the process by closing its input, and waits for it.
func (s *Server) Stop() error {
	process := s.Process
	if s.Process = nil; process == nil {
		return nil
	}
	return errors.Join(s.requests.Close(), process.Wait())
}
