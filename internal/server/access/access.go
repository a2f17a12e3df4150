// Package access decides what a request may do.
//
// Anyone who can connect may read. Writing and administration need the token if there is one, and otherwise a
// request that came from this machine and through no proxy. A page of another site gets neither.
package access

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Right is something beyond reading.
type Right uint8

// The rights.
const (
	// Write changes data, namespaces or files.
	Write Right = iota
	// Admin sees metrics, and sees and cancels the requests of others.
	Admin
)

// ReadOnlyHeader takes both rights from a request, whatever its value. Public proxies of Blazegraph sites add it.
const ReadOnlyHeader = "X-Bigdata-Read-Only"

// The reasons for a refusal.
var (
	ErrReadOnly  = errors.New("this server is read-only")
	ErrRemote    = errors.New("this server is read-only for requests from other machines, through proxies or in HTTP/1.0, because it has no --token")
	ErrToken     = errors.New("this needs the server's token, as a Bearer token or as the password of Basic authentication")
	ErrCrossSite = errors.New("a web page from another origin may not write or administer")
)

// Policy is the rules of one listener.
type Policy struct {
	Loopback bool // the listener is on a loopback address
	Proxied  bool // a reverse proxy calls it, so a request that looks local may be anyone's
	ReadOnly bool
	Token    string
	Hosts    []string // the names, besides its own, by which a loopback listener may be addressed
	Origins  []string // whose pages may read replies; "*" is any
}

// CheckHost keeps a web page from reaching a local database by pointing its own DNS name at loopback.
func (p *Policy) CheckHost(r *http.Request) error {
	name := hostname(r.Host)
	if IsForwarded(r) || !p.Loopback || isLoopback(name) || slices.ContainsFunc(p.Hosts, func(allowed string) bool { return strings.EqualFold(hostname(allowed), name) }) {
		return nil
	}
	return fmt.Errorf("the host name %q is not this server's: allow it with --allow-host", r.Host)
}

// Check returns one of this package's errors unless the request has the right.
func (p *Policy) Check(r *http.Request, right Right) error {
	switch _, restricted := r.Header[ReadOnlyHeader]; {
	case restricted || p.ReadOnly && right == Write:
		return ErrReadOnly
	case IsForwarded(r) && right == Write:
		return nil
	case IsForwarded(r):
		return ErrRemote
	case isCrossSite(r):
		return ErrCrossSite
	case p.Token != "" && !hasToken(r, p.Token):
		return ErrToken
	case p.Token == "" && !p.isLocal(r):
		return ErrRemote
	}
	return nil
}

type forwardedKey struct{}

// Forwarded marks the requests under a context as writes that another node of the cluster passes on. That node has
// authenticated itself, and has checked its client's right.
func Forwarded(ctx context.Context) context.Context {
	return context.WithValue(ctx, forwardedKey{}, true)
}

// IsForwarded reports whether a request is such a write.
func IsForwarded(r *http.Request) bool { return r.Context().Value(forwardedKey{}) != nil }

// SharesWith reports whether pages of an origin may read replies.
func (p *Policy) SharesWith(origin string) bool {
	return origin != "" && (slices.Contains(p.Origins, origin) || slices.Contains(p.Origins, "*"))
}

// showsProxy reports whether a header is one that proxies add, or names a page that is not served from this machine.
func showsProxy(name, value string) bool {
	switch name {
	case "Forwarded", "Via", "X-Real-Ip", "X-Client-Ip", "True-Client-Ip", "Cf-Connecting-Ip", "Cdn-Loop":
		return true
	case "Origin", "Referer":
		page, err := url.Parse(value)
		return err != nil || !IsLoopback(page.Host)
	}
	return strings.HasPrefix(name, "X-Forwarded-") || strings.HasPrefix(name, "X-Envoy-")
}

// isLocal takes HTTP/1.0 for a proxy. Out of the box, nginx long gave no other sign of itself.
func (p *Policy) isLocal(r *http.Request) bool {
	for name := range r.Header {
		if showsProxy(name, r.Header.Get(name)) {
			return false
		}
	}
	return p.Loopback && !p.Proxied && r.ProtoAtLeast(1, 1) && IsLoopback(r.Host)
}

// crossOrigin trusts no origin: Policy.Origins is leave to read.
var crossOrigin http.CrossOriginProtection

// isCrossSite judges every request as a POST, since Blazegraph makes backups on a GET.
func isCrossSite(r *http.Request) bool {
	return crossOrigin.Check(&http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header}) != nil
}

func hasToken(r *http.Request, token string) bool {
	_, given, basic := r.BasicAuth()
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); !basic && strings.EqualFold(scheme, "Bearer") {
		given = strings.TrimSpace(rest)
	}
	// Hashes have one length, so the time tells nothing of the token's.
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// IsLoopback reports whether a host, with or without a port, is this machine by its spelling alone.
func IsLoopback(host string) bool { return isLoopback(hostname(host)) }

func hostname(hostPort string) string { return (&url.URL{Host: hostPort}).Hostname() }

func isLoopback(name string) bool {
	if strings.EqualFold(name, "localhost") {
		return true
	}
	address, err := netip.ParseAddr(name)
	return err == nil && address.IsLoopback()
}
