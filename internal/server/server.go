// Package server serves databases over HTTP: the SPARQL 1.1 Protocol, the Graph Store Protocol, JSON routes for
// the workbench, and health and metrics. It also mounts Blazegraph's API and the workbench.
//
// Its subpackages hold what the protocols share: call (a request and its reply), access (who may do what),
// jobs (what is running), namespace (the databases) and ingest (documents into transactions).
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server/access"
	"github.com/weft/weft/internal/server/blazegraph"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/jobs"
	"github.com/weft/weft/internal/server/namespace"
	"github.com/weft/weft/internal/update"
)

// Fixed limits on clients.
const (
	MaxHeaderBytes = 1 << 20 // includes the URL, and so the query of a GET
	HeaderTimeout  = 10 * time.Second
	IdleTimeout    = 2 * time.Minute
	MinTokenLength = 16
)

// What a zero in [Options] stands for.
const (
	DefaultNamespace      = "kb"
	DefaultStallTimeout   = time.Minute
	DefaultShutdownGrace  = 10 * time.Second
	DefaultMaxRequests    = 256
	DefaultMaxConnections = 10_000
	DefaultMaxUpdateBytes = 256 << 20
	DefaultMaxUploadBytes = 8 << 30
)

// Path is where queries and updates go.
const Path = "/sparql"

// Options configures a server.
type Options struct {
	// Dir is the folder of the default database. Without it, further namespaces live in memory.
	Dir string
	// Namespace is the name of the default database.
	Namespace string
	// Database opens the other namespaces. Its AllowLoads also says what Blazegraph's loaders may read.
	Database weft.Options
	// Node, if set, is the cluster node that the default database is on. There are then no other namespaces.
	Node Node
	// Prefixes need no declaration in queries and updates.
	Prefixes map[string]string

	call.Limits
	// MaxRequests is the most queries, updates and loads at once.
	MaxRequests int
	// MaxConnections is the most connections that are open at once.
	MaxConnections int
	// ShutdownGrace is how long running requests get to finish when the server stops.
	ShutdownGrace time.Duration
	// TempDir takes large uploads while they arrive.
	TempDir string

	// ReadOnly refuses every write.
	ReadOnly bool
	// Token, if set, is needed to write and to administer. Without it only this machine may.
	Token string
	// Certificate, if set, turns TLS on.
	Certificate *tls.Certificate
	// PublicURL is the server's address behind a reverse proxy. Its host is allowed, and no request counts as local.
	PublicURL string
	// AllowHosts are the names, besides its own, by which a loopback listener may be addressed.
	AllowHosts []string
	// AllowOrigins are the web origins whose pages may read replies; "*" is any.
	AllowOrigins []string
	// AllowBackup is the folder in which a request may make a backup. By default none may.
	AllowBackup string

	// Log is slog's default unless set.
	Log *slog.Logger
	// SlowQuery, unless 0, is the time from which a request is logged with its text.
	SlowQuery time.Duration
	// Ready, if set, is called once requests are answered.
	Ready func()
}

// Check reports a mistake in the options.
func (o *Options) Check() error {
	if o.Token != "" && len(o.Token) < MinTokenLength {
		return fmt.Errorf("the token needs at least %d characters", MinTokenLength)
	}
	if strings.ContainsFunc(o.Token, unicode.IsControl) {
		return errors.New("the token must be one line of text")
	}
	for _, origin := range o.AllowOrigins {
		// A browser sends just this form, so any other would never match.
		if u, err := url.Parse(origin); origin != "*" && (err != nil || origin != strings.ToLower(u.Scheme+"://"+u.Host)) {
			return fmt.Errorf("the origin %q is not like https://example.org, in lower case and without a path", origin)
		}
	}
	if min(o.Timeout, o.StallTimeout, o.ShutdownGrace, o.SlowQuery) < 0 || min(o.MaxRequests, o.MaxConnections) < 0 {
		return errors.New("a time or a limit cannot be negative")
	}
	if err := namespace.CheckName(cmp.Or(o.Namespace, DefaultNamespace)); err != nil {
		return err
	}
	if _, err := os.Stat(o.AllowBackup + "/."); o.AllowBackup != "" && err != nil {
		return fmt.Errorf("the folder for backups: %w", err)
	}
	if o.PublicURL != "" {
		u, err := url.Parse(o.PublicURL)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(o.PublicURL, "?# ") {
			return fmt.Errorf("the public URL %q is not like https://data.example/db", o.PublicURL)
		}
	}
	return nil
}

func (o Options) withDefaults() Options {
	o.Namespace = cmp.Or(o.Namespace, DefaultNamespace)
	o.StallTimeout = cmp.Or(o.StallTimeout, DefaultStallTimeout)
	o.MaxUpdateBytes = cmp.Or(o.MaxUpdateBytes, DefaultMaxUpdateBytes)
	o.MaxUploadBytes = cmp.Or(o.MaxUploadBytes, DefaultMaxUploadBytes)
	o.MaxRequests = cmp.Or(o.MaxRequests, DefaultMaxRequests)
	o.MaxConnections = cmp.Or(o.MaxConnections, DefaultMaxConnections)
	o.ShutdownGrace = cmp.Or(o.ShutdownGrace, DefaultShutdownGrace)
	o.Log = cmp.Or(o.Log, slog.Default())
	o.Database.ReadOnly = o.ReadOnly && o.Dir != ""
	if public, _ := url.Parse(o.PublicURL); public.Host != "" {
		o.PublicURL, o.AllowHosts = strings.TrimRight(o.PublicURL, "/"), append(slices.Clip(o.AllowHosts), public.Host)
	}
	return o
}

// server is the state behind the routes.
type server struct {
	Options
	site       *call.Site
	namespaces *namespace.Catalog
	metrics    *metrics
	// queryOptions apply to every query and update.
	queryOptions []weft.QueryOption
}

// Serve answers requests on the listener until ctx ends, then shuts down and returns nil. The database is the
// default namespace, and stays open.
func Serve(ctx context.Context, listener net.Listener, db *weft.DB, opts Options) (err error) {
	if err := opts.Check(); err != nil {
		return err
	}
	s := &server{Options: opts.withDefaults()}
	if len(s.Prefixes) > 0 {
		s.queryOptions = []weft.QueryOption{weft.Prefixes(s.Prefixes)}
	}
	loader, err := update.NewLoader(s.Database.AllowLoads, s.Database.AllowAnyLoad, s.Database.ServiceTimeout)
	if err != nil {
		return err
	}
	defer loader.Close()
	if s.namespaces, err = namespace.Open(db, namespace.Config{Dir: s.Dir, Default: s.Namespace, Fixed: s.Node != nil, Options: s.Database}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.namespaces.Close()) }()
	s.site = &call.Site{
		Limits: s.Limits, Jobs: jobs.NewList(s.MaxRequests), Log: s.Log, PublicURL: s.PublicURL, TempDir: s.TempDir, Observe: s.observe,
		Writers: s.Node,
		Policy: access.Policy{
			Loopback: access.IsLoopback(listener.Addr().String()), Proxied: s.PublicURL != "",
			ReadOnly: s.ReadOnly, Token: s.Token, Hosts: s.AllowHosts, Origins: s.AllowOrigins,
		},
	}
	defer s.site.Jobs.Close()
	s.metrics = newMetrics(s)
	legacy := &blazegraph.API{
		Namespaces: s.namespaces, Jobs: s.site.Jobs, Documents: loader, QueryOptions: s.queryOptions,
		TriplesByDefault: s.Database.Wikibase != "", BackupDir: s.AllowBackup, Version: version(),
	}
	if err := legacy.ApplyProperties(ctx, s.ReadOnly); err != nil {
		return err
	}
	handler, err := s.handler(legacy)
	if err != nil {
		return err
	}
	return s.run(ctx, listener, handler)
}

func (s *server) run(ctx context.Context, listener net.Listener, handler http.Handler) error {
	web := &http.Server{
		Handler:           handler,
		ConnContext:       call.WithConn,
		ConnState:         newConnections(s.MaxConnections).track,
		MaxHeaderBytes:    MaxHeaderBytes,
		ReadHeaderTimeout: HeaderTimeout,
		ReadTimeout:       HeaderTimeout + s.StallTimeout, // a large body extends it, piece by piece
		IdleTimeout:       IdleTimeout,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	defer web.Close()
	failed := make(chan error, 2)
	go func() {
		if s.Certificate == nil {
			failed <- web.Serve(call.Gathering(listener))
		} else {
			web.TLSConfig = &tls.Config{Certificates: []tls.Certificate{*s.Certificate}}
			failed <- web.ServeTLS(listener, "", "")
		}
	}()
	if s.Node != nil {
		// The node that forwards has applied the limits to its client.
		forwarded := &http.Server{
			Handler: handler, MaxHeaderBytes: 2 * MaxHeaderBytes, ErrorLog: web.ErrorLog,
			BaseContext: func(net.Listener) context.Context { return access.Forwarded(context.Background()) },
		}
		defer forwarded.Close()
		go func() { failed <- forwarded.Serve(s.Node.Forwarded()) }()
	}
	if s.Ready != nil {
		s.Ready()
	}
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.ShutdownGrace)
	defer cancel()
	if s.Node != nil {
		s.Node.Drain(grace)
	}
	if web.Shutdown(grace) != nil {
		s.Log.Warn("stopping the requests that are still running", "count", len(s.site.Jobs.Running()))
	}
	return nil
}
