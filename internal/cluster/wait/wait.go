// Package wait has the two ways in which the loops of a node pace themselves.
package wait

import (
	"context"
	"time"
)

// For reports whether some time passed before ctx ended.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Signal wakes the loop that reads a channel with room for one token, unless it is due to wake already.
func Signal(tokens chan<- struct{}) {
	select {
	case tokens <- struct{}{}:
	default:
	}
}
