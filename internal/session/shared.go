package session

import (
	"sync"

	"github.com/telltale-audit/telltale/tracer"
)

// Shared holds what the sessions of a suite load only once. Its zero value is ready for use.
type Shared struct {
	once   sync.Once
	tracer tracer.Tracer
	err    error
}

func (s *Shared) load(newTracer func() (tracer.Tracer, error)) (tracer.Tracer, error) {
	s.once.Do(func() { s.tracer, s.err = newTracer() })
	return s.tracer, s.err
}

// Close frees it, after the last session.
func (s *Shared) Close() error {
	if s.tracer == nil {
		return nil
	}
	return s.tracer.Close()
}
