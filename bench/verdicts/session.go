package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cclgen/cclgen/bench/internal/tool"
)

// session is what the parts of one run share.
type session struct {
	wanted                  *regexp.Regexp
	mutantsEach, runs, jobs int
	wide                    bool
	python                  string

	scratch       string
	shipped, deep []*subject
	torch         chan *torchProcess // one for each job

	mutex sync.Mutex // for the log, and for what jobs add to a row
	log   io.Writer
	keeps bool // a remark's command may read files in scratch
}

func (s *session) open() (err error) {
	if s.scratch, err = os.MkdirTemp("", "cclgen-verdicts"); err != nil {
		return err
	}
	s.torch = make(chan *torchProcess, s.jobs)
	for range s.jobs {
		s.torch <- &torchProcess{}
	}
	if err = os.CopyFS(s.scratch, torchSources); err == nil {
		err = s.loadSubjects()
	}
	if err == nil && len(s.shipped)+len(s.deep) == 0 {
		err = fmt.Errorf("%w: -recipes %q matches no recipe", tool.ErrUsage, s.wanted)
	}
	if err != nil {
		s.close()
	}
	return err
}

func (s *session) close() {
	for range s.jobs {
		_ = (<-s.torch).Stop()
	}
	if s.keeps {
		s.announce("the files of these commands stay in %s", s.scratch)
	} else {
		_ = os.RemoveAll(s.scratch)
	}
}

func (s *session) locked(do func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	do()
}

func (s *session) announce(format string, args ...any) {
	s.locked(func() { fmt.Fprintf(s.log, "verdicts: "+format+"\n", args...) })
}

// remark adds to a row's misses or notes, and logs that at once, since a run is long.
func (s *session) remark(to *[]remark, what string, of outcome) {
	r := remark{what + ": " + of.summary(), of.command}
	s.locked(func() {
		*to, s.keeps = append(*to, r), true
		fmt.Fprint(s.log, r)
	})
}

// inFolder lends a new folder, and removes it unless work says to keep it.
func (s *session) inFolder(name string, work func(dir string) (keep bool, err error)) error {
	dir, err := os.MkdirTemp(s.scratch, name+"-")
	if err != nil {
		return err
	}
	keep, err := work(dir)
	if !keep {
		_ = os.RemoveAll(dir)
	}
	return err
}

// each does the work for all items, some at a time, until one has an error.
func each[T any](ctx context.Context, jobs int, items []T, work func(context.Context, T) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(jobs)
	for item := range slices.Values(items) {
		group.Go(func() error {
			if running.Err() != nil {
				return context.Cause(running)
			}
			return work(running, item)
		})
	}
	return group.Wait()
}
