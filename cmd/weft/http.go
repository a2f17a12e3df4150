package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server"
	"github.com/weft/weft/internal/syntax/text"
)

// httpFlags are those of the commands that serve HTTP.
type httpFlags struct {
	dialectFlags
	listen               string
	tokenFile, prefixes  string
	certFile, keyFile    string
	logFormat, logLevel  string
	maxUpdate, maxUpload size
	server               server.Options
}

const environmentHelp = "Each flag is also an environment variable: --allow-host is WEFT_ALLOW_HOST, with commas between repeated values."

func (f *httpFlags) addHTTPFlags(cmd *cobra.Command) {
	f.maxUpdate, f.maxUpload = server.DefaultMaxUpdateBytes, server.DefaultMaxUploadBytes
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if err := readEnvironment(cmd.Flags()); err != nil {
			return err
		}
		// That is a variable of the shell that was not set, and it would leave the server open.
		if given := cmd.Flags().Changed; (given("token") || given("token-file")) && f.server.Token+f.tokenFile == "" {
			return errors.New("the token is empty")
		}
		return nil
	}
	f.addDialectFlags(cmd)
	flags, s := cmd.Flags(), &f.server
	flags.StringVar(&f.listen, "listen", "127.0.0.1:9999", "listen on `HOST:PORT`")
	flags.StringVar(&s.Namespace, "namespace", server.DefaultNamespace, "the `NAME` of the default namespace")
	flags.StringVar(&f.prefixes, "prefixes", "", "a `FILE` of PREFIX lines that queries need not declare")

	flags.BoolVar(&s.ReadOnly, "read-only", false, "refuse every write, and take no lock")
	flags.StringVar(&s.Token, "token", "", "require this `SECRET` for writes and administration (prefer WEFT_TOKEN or --token-file)")
	flags.StringVar(&f.tokenFile, "token-file", "", "read the token from a `FILE`")
	flags.StringVar(&f.certFile, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `FILE`")
	flags.StringVar(&f.keyFile, "tls-key", "", "the PEM `FILE` with the certificate's key")
	flags.StringVar(&s.PublicURL, "public-url", "", "the server's `URL` behind a reverse proxy, whose host is then allowed; writes then need a token")
	flags.StringArrayVar(&s.AllowHosts, "allow-host", nil, "on loopback, also answer to this host `NAME` (repeatable)")
	flags.StringArrayVar(&s.AllowOrigins, "allow-origin", nil, "let web pages from this `ORIGIN` read results; * is any (repeatable)")
	flags.StringArrayVar(&s.Database.AllowServices, "allow-service", nil, "let SERVICE call the endpoints at or below this `URL` (repeatable)")
	flags.StringArrayVar(&s.Database.AllowLoads, "allow-load", nil, "let LOAD and Blazegraph's loaders read what is at or below this `URL` or path (repeatable)")
	flags.StringVar(&s.AllowBackup, "allow-backup", "", "let Blazegraph's /backup write inside this `DIR`")

	flags.DurationVar(&s.Timeout, "timeout", 10*time.Minute, "stop any query or update after a time `D`; 0 for never")
	flags.IntVar(&s.MaxRequests, "max-requests", server.DefaultMaxRequests, "answer 503 while `N` queries, updates and loads are running")
	flags.IntVar(&s.MaxConnections, "max-connections", server.DefaultMaxConnections, "keep at most `N` connections open, closing idle ones first")
	flags.Var(&f.maxUpdate, "max-update", "the largest update or form from a client that may write")
	flags.Var(&f.maxUpload, "max-upload", "the largest body of RDF")
	flags.DurationVar(&s.ShutdownGrace, "shutdown-grace", server.DefaultShutdownGrace, "give running requests a time `D` to finish on SIGTERM")

	flags.StringVar(&f.logFormat, "log-format", "text", "`F` is text or json")
	flags.StringVar(&f.logLevel, "log-level", "info", "`L` is error, warn, info, or debug for every request")
	flags.DurationVar(&s.SlowQuery, "slow-query", 10*time.Second, "log requests that take a time `D` or more; 0 for none")
}

// ballastBytes are never touched, and so take no memory. The collector counts them as live: the data is in mapped
// files, and with a heap of a few megabytes it would run after every hundred small queries.
const ballastBytes = 32 << 20

func (f *httpFlags) serve(ctx context.Context, listener net.Listener, db *weft.DB) error {
	ballast := make([]byte, ballastBytes)
	defer runtime.KeepAlive(ballast)
	f.server.Ready = func() { f.announce(listener.Addr()) }
	return server.Serve(ctx, listener, db, f.server)
}

// root returns the server's URL at an address.
func (f *httpFlags) root(address string) string {
	if f.server.Certificate != nil {
		return "https://" + address
	}
	return "http://" + address
}

func (f *httpFlags) announce(address net.Addr) {
	endpoint := f.root(address.String()) + server.Path
	if f.logFormat == "json" {
		f.server.Log.Info("listening", "endpoint", endpoint)
	} else {
		fmt.Fprintln(os.Stderr, "Listening on", endpoint)
	}
}

// completeOptions reads the files that flags name, and checks the result.
func (f *httpFlags) completeOptions(ctx context.Context, resources *resourceFlags) (err error) {
	s := &f.server
	if s.Timeout < 0 {
		return errNegativeTimeout
	}
	if s.Log, err = newLogger(f.logFormat, f.logLevel); err != nil {
		return err
	}
	s.TempDir, s.MaxUpdateBytes, s.MaxUploadBytes = resources.tempDir, int64(f.maxUpdate), int64(f.maxUpload)
	s.Database = f.inDialect(s.Database)
	s.Database.ReadOnly = s.ReadOnly
	if err := resources.limit(&s.Database); err != nil {
		return err
	}
	s.Database.OnMergeError = func(err error) { s.Log.Error("merging updates failed and will be tried again", "error", err) }
	if f.tokenFile != "" {
		if s.Token != "" {
			return errors.New("give either --token or --token-file")
		}
		if s.Token, err = readSecret(f.tokenFile, "token"); err != nil {
			return err
		}
	}
	if (f.certFile == "") != (f.keyFile == "") {
		return errors.New("give both --tls-cert and --tls-key")
	} else if f.certFile != "" {
		certificate, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
		if err != nil {
			return err
		}
		s.Certificate = &certificate
	}
	if f.prefixes != "" {
		file, err := readSPARQL(ctx, f.prefixes, "")
		if err != nil {
			return err
		}
		if s.Prefixes, err = weft.ParsePrefixes(file.text, f.prefixes); err != nil {
			return err
		}
	}
	return s.Check()
}

func readSecret(path, kind string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded, err := text.DecodeMarked(file, path)
	if err != nil {
		return "", err
	}
	const longest = 1 << 20
	content, err := io.ReadAll(io.LimitReader(decoded, longest))
	secret := strings.TrimSpace(string(content))
	if err == nil && secret == "" {
		err = fmt.Errorf("%s holds no %s", path, kind)
	}
	return secret, err
}

func newLogger(format, levelName string) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(levelName)) != nil {
		return nil, fmt.Errorf("the log level %q is not error, warn, info or debug", levelName)
	}
	switch opts := (&slog.HandlerOptions{Level: level}); format {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, opts)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, opts)), nil
	}
	return nil, fmt.Errorf("the log format %q is not text or json", format)
}
