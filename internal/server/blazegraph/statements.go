package blazegraph

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/ingest"
	"github.com/weft/weft/internal/server/jobs"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// write runs a change of the statement API, and reports how many statements it counted.
func (r *request) write(change func(context.Context) (int64, error)) error {
	if err := r.Change(); err != nil {
		return err
	}
	start, kind := time.Now(), jobs.Load
	if r.Method == http.MethodDelete {
		kind = jobs.Update
	}
	ctx, err := r.begin(kind, r.Method+" "+r.URL.RawQuery)
	if err != nil {
		return err
	}
	modified, err := change(ctx)
	if refusal, ok := errors.AsType[*call.Refusal](err); ok && refusal.Status == http.StatusUnsupportedMediaType {
		return call.Refuse(http.StatusBadRequest, "%v", err)
	} else if err != nil {
		return err
	}
	return r.Reply(xmlType, dataElement("modified", modified, start))
}

// target returns where the statements of a document belong: in the graphs of a parameter, if they name none.
func (r *request) target(parameter string, otherwise rdf.Term) (ingest.Target, error) {
	graphs, err := r.IRIs(parameter)
	return r.mode.target(graphs, otherwise), err
}

// bodyTarget is target for a document that has no name to stand in as its graph.
func (r *request) bodyTarget(parameter string) (ingest.Target, error) {
	unnamed, err := r.unnamed(r.DB)
	if err != nil {
		return ingest.Target{}, err
	}
	return r.target(parameter, unnamed)
}

func (r *request) body() (ingest.Document, error) {
	base, err := r.Base("baseURI")
	if err != nil {
		return ingest.Document{}, err
	}
	return r.Document("", "", base)
}

func (r *request) insertBody(ctx context.Context) (int64, error) {
	target, err := r.bodyTarget("context-uri")
	if err != nil {
		return 0, err
	}
	document, err := r.body()
	if err != nil {
		return 0, err
	}
	stats, err := target.Load(ctx, r.DB, document, r.Report)
	return stats.Read, err
}

func (r *request) insertURIs(ctx context.Context) (read int64, err error) {
	uris, err := r.IRIs("uri")
	if err != nil {
		return 0, err
	}
	_, err = r.DB.Transact(ctx, func(tx *weft.Tx) error {
		for _, uri := range uris {
			target, err := r.target("context-uri", uri)
			if err != nil {
				return err
			}
			n, err := target.Insert(tx, r.api.fetch(ctx, uri.Value()))
			if read += n; err != nil {
				return err
			}
		}
		return nil
	})
	return read, err
}

// fetch returns the source of a document on the allowlist.
func (a *API) fetch(ctx context.Context, iri string) ingest.Source {
	return func(blankPrefix string, each func(rdf.Quad) error) error {
		var eachErr error
		term := func(key []byte) rdf.Term { return termkey.To[rdf.Term](string(key)) }
		err := a.Documents.Read(ctx, iri, source.Options{BlankPrefix: func() string { return blankPrefix }}, func(s, p, o, g []byte) error {
			eachErr = each(rdf.Quad{S: term(s), P: term(p), O: term(o), G: term(g)})
			return eachErr
		})
		if err == nil || eachErr != nil {
			return eachErr
		}
		return &weft.LoadError{Source: iri, Err: err}
	}
}

// remove deletes the statements of a source. One that names no graph goes from every graph.
func (r *request) remove(tx *weft.Tx, statements ingest.Source, graphParameter string) error {
	target, err := r.target(graphParameter, rdf.Term{})
	if err != nil {
		return err
	}
	_, err = target.Batches(tx, statements, func(quads ...rdf.Quad) error {
		var named []rdf.Quad
		var unnamed []rdf.Triple
		for _, q := range quads {
			switch q.G {
			case rdf.Term{}:
				unnamed = append(unnamed, rdf.Triple{S: q.S, P: q.P, O: q.O})
			case nullGraph:
				named = append(named, q, rdf.Quad{S: q.S, P: q.P, O: q.O})
			default:
				named = append(named, q)
			}
		}
		if err := tx.Delete(named...); err != nil {
			return err
		}
		return tx.DeleteEverywhere(unnamed...)
	})
	return err
}

// exchange removes some statements and then inserts others, in one transaction. It counts those that were
// removed, and those that were read for inserting.
func (r *request) exchange(ctx context.Context, remove func(*weft.Tx) error, insertions ...ingest.Source) (read int64, err error) {
	target, err := r.bodyTarget("context-uri-insert")
	if err != nil {
		return 0, err
	}
	changes, err := r.DB.Transact(ctx, func(tx *weft.Tx) error {
		if err := remove(tx); err != nil {
			return err
		}
		for _, statements := range insertions {
			n, err := target.Insert(tx, statements)
			if read += n; err != nil {
				return err
			}
		}
		return nil
	})
	return changes.Deleted + read, err
}

func (r *request) removeBody(ctx context.Context) (int64, error) {
	document, err := r.body()
	if err != nil {
		return 0, err
	}
	return r.exchange(ctx, func(tx *weft.Tx) error { return r.remove(tx, document.Read, "context-uri") })
}

func (r *request) removeAndInsert(ctx context.Context) (int64, error) {
	base, err := r.Base("baseURI")
	if err != nil {
		return 0, err
	}
	parts, err := r.Parts(base)
	if err != nil {
		return 0, err
	}
	sources := make(map[string][]ingest.Source)
	for _, part := range parts {
		if part.Name != "remove" && part.Name != "add" {
			return 0, call.Refuse(http.StatusBadRequest, `the form has a part %q, not "remove" or "add"`, part.Name)
		}
		sources[part.Name] = append(sources[part.Name], part.Read)
	}
	return r.exchange(ctx, func(tx *weft.Tx) error {
		for _, statements := range sources["remove"] {
			if err := r.remove(tx, statements, "context-uri-delete"); err != nil {
				return err
			}
		}
		return nil
	}, sources["add"]...)
}

// removeQueried deletes the triples that the request's query gives.
func (r *request) removeQueried(ctx context.Context, tx *weft.Tx, graphParameter string) error {
	op, err := r.operation()
	if err != nil {
		return err
	}
	rows, err := tx.Query(ctx, op.Text, op.Options...)
	if err != nil {
		return err
	}
	defer rows.Close()
	if !call.IsGraph(rows) {
		return call.Refuse(http.StatusBadRequest, "the query must be a CONSTRUCT or a DESCRIBE")
	}
	return r.remove(tx, func(_ string, each func(rdf.Quad) error) error {
		for t, err := range rows.Triples() {
			if err == nil {
				err = each(rdf.Quad{S: t.S, P: t.P, O: t.O})
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, graphParameter)
}

func (r *request) removeResult(ctx context.Context) (int64, error) {
	return r.exchange(ctx, func(tx *weft.Tx) error { return r.removeQueried(ctx, tx, "context-uri") })
}

func (r *request) replaceResult(ctx context.Context) (int64, error) {
	document, err := r.body()
	if err != nil {
		return 0, err
	}
	return r.exchange(ctx, func(tx *weft.Tx) error { return r.removeQueried(ctx, tx, "context-uri-delete") }, document.Read)
}
