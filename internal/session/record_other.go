//go:build !linux

package session

import (
	"context"
	"errors"
)

// Init does nothing: there are no sandboxes here.
func Init() {}

// Record fails: sessions are recorded on Linux, and can be judged anywhere.
func Record(context.Context, Options) (dir string, err error) {
	return "", errors.New("recording a session needs Linux; run it there, and read the session here with telltale report")
}
