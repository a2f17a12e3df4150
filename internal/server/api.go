package server

import (
	"encoding/json"
	"errors"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server/access"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/ingest"
	"github.com/weft/weft/internal/server/jobs"
	"github.com/weft/weft/internal/server/namespace"
	"github.com/weft/weft/rdf"
)

// addAPI adds the JSON routes, which the workbench is built on.
func (s *server) addAPI(routes map[string]call.Handler) {
	routes["GET /api/server"] = s.describeServer
	routes["GET /api/namespaces"] = s.listNamespaces
	routes["POST /api/namespaces"] = call.Requiring(access.Write, s.createNamespace)
	routes["DELETE /api/namespaces/{namespace}"] = call.Requiring(access.Write, s.inNamespace(s.deleteNamespace))
	routes["POST /api/namespaces/{namespace}/upload"] = call.Changing(s.inNamespace(upload))
	routes["PUT /api/namespaces/{namespace}/rules"] = call.Changing(s.inNamespace(setRules))
	routes["DELETE /api/namespaces/{namespace}/rules"] = call.Changing(s.inNamespace(clearRules))
	routes["/api/namespaces/{namespace}/analyze"] = s.inNamespace(s.analyze)
	routes["GET /api/namespaces/{namespace}/why"] = s.inNamespace(why)
	routes["GET /api/cluster"] = call.Requiring(access.Admin, s.describeCluster)
	routes["GET /api/queries"] = call.Requiring(access.Admin, s.listJobs)
	routes["DELETE /api/queries/{id}"] = call.Requiring(access.Admin, s.cancelJob)
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(unknown)"
}

func (s *server) describeServer(c *call.Call) error {
	may := func(right access.Right) string {
		switch err := c.Require(right); {
		case err == nil:
			return "yes"
		case errors.Is(err, access.ErrToken):
			return "token"
		default:
			return "no"
		}
	}
	prefixes := map[string]string{}
	if all := s.namespaces.All(); len(all) > 0 {
		prefixes = all[0].DB.Prefixes(s.queryOptions...)
	}
	return c.ReplyJSON(map[string]any{
		"version": version(), "defaultNamespace": s.Namespace, "write": may(access.Write), "admin": may(access.Admin),
		"prefixes": prefixes, "maxUploadBytes": s.MaxUploadBytes, "cluster": s.Node != nil,
	})
}

type namespaceEntry struct {
	Name              string `json:"name"`
	Default           bool   `json:"default"`
	Triples           int64  `json:"triples"`
	Quads             int64  `json:"quads"`
	Graphs            int64  `json:"graphs"`
	Inferred          int64  `json:"inferred"`
	Bytes             int64  `json:"bytes"`
	UnionDefaultGraph bool   `json:"unionDefaultGraph"`
	HasRules          bool   `json:"hasRules"`
	pending           int64
}

func (s *server) entryOf(ns *namespace.Namespace) (namespaceEntry, error) {
	info, err := ns.DB.Info()
	if err != nil {
		return namespaceEntry{}, err
	}
	rules, err := ns.DB.Rules()
	return namespaceEntry{
		Name: ns.Name, Default: ns.Name == s.Namespace, Triples: info.Triples, Quads: info.Quads, Graphs: info.Graphs,
		Inferred: info.Inferred, HasRules: len(rules) > 0, Bytes: info.Bytes, UnionDefaultGraph: info.UnionDefaultGraph, pending: info.Pending,
	}, err
}

// entries describes the namespaces, but for any that is being deleted.
func (s *server) entries() ([]namespaceEntry, error) {
	entries := []namespaceEntry{}
	for _, ns := range s.namespaces.All() {
		if entry, err := s.entryOf(ns); err == nil {
			entries = append(entries, entry)
		} else if !errors.Is(err, weft.ErrClosed) {
			return nil, err
		}
	}
	return entries, nil
}

func (s *server) listNamespaces(c *call.Call) error {
	entries, err := s.entries()
	if err != nil {
		return err
	}
	return c.ReplyJSON(entries)
}

func (s *server) createNamespace(c *call.Call) error {
	body, err := c.ReadAll()
	if err != nil {
		return err
	}
	var wanted struct {
		Name, Rules       string
		UnionDefaultGraph bool
	}
	decoder := json.NewDecoder(strings.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&wanted); err != nil {
		return call.Refuse(http.StatusBadRequest, `send JSON like {"name":"books"}: %v`, err)
	}
	rules := shippedRules[wanted.Rules]
	if rules == nil && wanted.Rules != "" {
		return call.Refuse(http.StatusBadRequest, `the rules are "rdfs", "owl-rl" or ""`)
	}
	ns, err := s.namespaces.Create(wanted.Name, nil, func(db *weft.DB) error {
		err := db.SetUnionDefaultGraph(wanted.UnionDefaultGraph)
		if err == nil && rules != nil {
			_, err = db.SetRules(c.Context(), nil, rules())
		}
		return err
	})
	if err != nil {
		return err
	}
	entry, err := s.entryOf(ns)
	if err != nil {
		return err
	}
	c.SetStatus(http.StatusCreated)
	return c.ReplyJSON(entry)
}

func (s *server) deleteNamespace(c *call.Call, ns *namespace.Namespace) error {
	if ns.Name == s.Namespace {
		return call.Refuse(http.StatusConflict, "the default namespace cannot be deleted: the update DROP ALL empties it")
	}
	c.SetStatus(http.StatusNoContent)
	return s.namespaces.Delete(c.Context(), ns.Name)
}

func upload(c *call.Call, ns *namespace.Namespace) error {
	graph, err := c.IRI("graph")
	if err != nil {
		return err
	}
	base, err := c.Base("base")
	if err != nil {
		return err
	}
	format, err := c.Format()
	if err != nil {
		return err
	}
	ctx, err := begin(c, jobs.Load, ns, "upload "+c.Params.Get("name"))
	if err != nil {
		return err
	}
	document, err := c.Document(c.Params.Get("name"), format, base)
	if err != nil {
		return err
	}
	var target ingest.Target
	if !graph.IsZero() {
		target.Graphs = []rdf.Term{graph}
	}
	stats, err := target.Load(ctx, ns.DB, document, c.Report)
	if err != nil {
		return err
	}
	return c.ReplyJSON(map[string]int64{"read": stats.Read, "added": stats.Added})
}

func (s *server) listJobs(c *call.Call) error {
	entries := []map[string]any{}
	for _, job := range s.site.Jobs.Running() {
		entry := map[string]any{
			"id": job.ID, "kind": job.Kind, "namespace": job.Namespace, "text": job.Excerpt(), "client": job.Client,
			"started": job.Started.UTC(), "elapsedMillis": time.Since(job.Started).Milliseconds(), "sentBytes": job.Sent.Load(),
		}
		if p := job.Progress.Load(); p != nil {
			entry["progress"] = map[string]any{"phase": p.Phase, "done": p.Done, "total": p.Total}
		}
		entries = append(entries, entry)
	}
	return c.ReplyJSON(entries)
}

func (s *server) cancelJob(c *call.Call) error {
	id, err := call.ParseID(c.PathValue("id"))
	if err != nil {
		return err
	}
	if !s.site.Jobs.Cancel(id) {
		return call.Refuse(http.StatusNotFound, "no request with that ID is running")
	}
	c.SetStatus(http.StatusNoContent)
	return nil
}
