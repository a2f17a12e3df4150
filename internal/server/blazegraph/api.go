// Package blazegraph is Blazegraph's HTTP API, below /bigdata and /blazegraph: its SPARQL endpoint with its
// replies and its data model, the statement API, namespaces, status, the data loader and backups.
//
// It leaves out what was unsafe there. Files and URLs need an allowlist, a failure in mid-reply breaks the
// connection, a query ends when its client leaves, and text is UTF-8.
package blazegraph

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"strings"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server/access"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/jobs"
	"github.com/weft/weft/internal/server/namespace"
	"github.com/weft/weft/internal/source"
)

// Documents are the files and URLs on the allowlist for loading.
type Documents interface {
	Read(ctx context.Context, iri string, opts source.Options, to func(s, p, o, g []byte) error) error
	Admits(path string) bool
	Open(path string) (*os.File, error)
}

// API answers Blazegraph's requests.
type API struct {
	Namespaces *namespace.Catalog
	Jobs       *jobs.List
	Documents  Documents
	// QueryOptions apply to every query and update.
	QueryOptions []weft.QueryOption
	// TriplesByDefault puts a namespace without properties in triples mode, as Wikibase has it.
	TriplesByDefault bool
	// BackupDir is the folder in which backups may be made, if any.
	BackupDir string
	Version   string
}

// Routes returns the handler for each pattern of an [http.ServeMux].
func (a *API) Routes() map[string]call.Handler {
	routes := make(map[string]call.Handler)
	for _, root := range []string{"/bigdata", "/blazegraph"} {
		add := func(method, path string, h call.Handler) {
			routes[strings.TrimSpace(method+" "+root+path)] = withStatuses(h)
		}
		for _, path := range []string{"/sparql", "/namespace/{namespace}/sparql"} {
			add("", path, a.inNamespace((*request).sparql))
			add("", path+"/{$}", a.inNamespace((*request).sparql))
		}
		add("GET", "/namespace", a.listNamespaces)
		add("POST", "/namespace", call.Requiring(access.Write, a.createNamespace))
		add("GET", "/namespace/{namespace}", a.inNamespace(describeNamespace))
		add("POST", "/namespace/{namespace}", a.inNamespace((*request).sparql))
		add("DELETE", "/namespace/{namespace}", call.Requiring(access.Write, a.deleteNamespace))
		add("GET", "/namespace/{namespace}/properties", a.inNamespace(showProperties))
		add("POST", "/namespace/{namespace}/textIndex", call.Requiring(access.Write, a.inNamespace(buildTextIndex)))
		add("POST", "/namespace/prepareProperties", prepareProperties)
		add("POST", "/dataloader", call.Changing(a.loadFiles))
		for _, method := range []string{"GET", "POST"} {
			add(method, "/status", a.status)
			add(method, "/backup", call.Requiring(access.Write, a.backup))
		}
		add("", "/tx", noTransactions)
		add("", "/tx/", noTransactions)
		add("GET", "/{$}", toWorkbench)
	}
	return routes
}

func toWorkbench(c *call.Call) error {
	c.ReplyHeader().Set("Location", "../")
	c.SetStatus(http.StatusFound)
	return nil
}

func noTransactions(*call.Call) error {
	return call.Refuse(http.StatusNotImplemented, "the transaction API (/tx and timestamp=) is not supported: each request is one transaction")
}

// withStatuses gives failures the statuses and the words that Blazegraph's clients look for.
func withStatuses(h call.Handler) call.Handler {
	return func(c *call.Call) error {
		err := c.Cause(h(c))
		if _, settled := errors.AsType[*call.Refusal](err); err == nil || settled {
			return err
		}
		status, message := call.Describe(err)
		switch {
		case errors.Is(err, access.ErrReadOnly) || errors.Is(err, weft.ErrReadOnly):
			status, message = http.StatusMethodNotAllowed, "Not writable."
		case errors.Is(err, access.ErrRemote):
			status, message = http.StatusMethodNotAllowed, "Not writable.\n"+message
		case errors.Is(err, context.DeadlineExceeded):
			status, message = http.StatusInternalServerError, "java.util.concurrent.TimeoutException: "+message
		case errors.Is(err, jobs.ErrCancelled) || errors.Is(err, weft.ErrNoGraph) || errors.Is(err, weft.ErrGraphExists) ||
			status == http.StatusBadGateway || status == http.StatusUnprocessableEntity || status == http.StatusNotAcceptable:
			status = http.StatusInternalServerError
		}
		return &call.Refusal{Status: status, Message: message, Cause: err}
	}
}

// request is a call to one namespace.
type request struct {
	*call.Call
	*namespace.Namespace
	mode
	api *API
}

func (a *API) inNamespace(h func(*request) error) call.Handler {
	return func(c *call.Call) error {
		if _, err := c.ReadText(); err != nil {
			return err
		}
		ns, err := a.Namespaces.Get(cmp.Or(c.PathValue("namespace"), c.Params.Get("namespace")))
		if err != nil {
			return err
		}
		return h(&request{c, ns, a.modeOf(ns.Properties), a})
	}
}
