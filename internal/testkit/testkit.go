// Package testkit has the few helpers that the tests of many packages share.
package testkit

import (
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"testing"
)

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantError fails the test unless the error's message has some text.
func WantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

// SkipIfShort leaves a test of size or of meaning alone out of the run under the race detector, which is ten times as slow.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// Shortened returns how many of count rounds to run, which is a sixth of them with -short.
func Shortened[T int | uint64](count T) T {
	if testing.Short() {
		return (count + 5) / 6
	}
	return count
}

// Need skips the test if looking for a program or a file has failed. With CI=true it fails the test instead.
func Need(t testing.TB, err error, advice string) {
	t.Helper()
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("%v: %s", err, advice)
	} else if err != nil {
		t.Skipf("%v: %s", err, advice)
	}
}

// FreeAddresses returns so many on a loopback host, for a server that must be told its port or that comes back at it.
// The ports are below those that the system hands out, so no listener on port 0 takes one in the meantime.
func FreeAddresses(t testing.TB, host string, count int) (free []*net.TCPAddr) {
	t.Helper()
	const first, end, mostFailures = 11_000, 32_768, 100
	for failures := 0; len(free) < count; {
		address := &net.TCPAddr{IP: net.ParseIP(host), Port: first + rand.IntN(end-first)}
		if listener, err := net.ListenTCP("tcp", address); err == nil {
			defer listener.Close()
			free = append(free, address)
		} else if failures++; failures == mostFailures {
			t.Fatal(err)
		}
	}
	return free
}

// FreeAddress returns one of them on 127.0.0.1.
func FreeAddress(t testing.TB) *net.TCPAddr { return FreeAddresses(t, "127.0.0.1", 1)[0] }
