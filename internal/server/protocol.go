package server

import (
	"context"
	"net/http"
	"strconv"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/jobs"
	"github.com/weft/weft/internal/server/namespace"
)

// inNamespace finds the namespace that the path names, or the default one.
func (s *server) inNamespace(h func(*call.Call, *namespace.Namespace) error) call.Handler {
	return func(c *call.Call) error {
		ns, err := s.namespaces.Get(c.PathValue("namespace"))
		if err != nil {
			return err
		}
		return h(c, ns)
	}
}

// sparql is the SPARQL 1.1 Protocol.
func (s *server) sparql(c *call.Call, ns *namespace.Namespace) error {
	if c.Reads() && !c.HasOperation() {
		offer, err := c.Negotiate(describingOffers)
		if err != nil {
			return err
		}
		return c.DescribeService(offer, ns.DB, false)
	}
	op, err := s.readOperation(c)
	if err != nil {
		return err
	}
	if op.IsUpdate {
		return runUpdate(c, ns, op)
	}
	return runQuery(c, ns, op)
}

func (s *server) readOperation(c *call.Call) (op call.Operation, err error) {
	if !c.Reads() && c.Method != http.MethodPost {
		return op, c.WrongMethod("send queries with GET or POST, and updates with POST", http.MethodGet, http.MethodHead, http.MethodPost)
	}
	if isText, err := c.ReadText(); err != nil {
		return op, err
	} else if !isText && c.Method == http.MethodPost {
		return op, call.Refuse(http.StatusUnsupportedMediaType, "the body has the type %q: send %s, %s or %s",
			c.Header.Get("Content-Type"), call.QueryType, call.UpdateType, call.FormType)
	}
	if op, err = c.Operation(); err != nil {
		return op, err
	}
	base, err := c.Base("base")
	if err != nil {
		return op, err
	}
	op.Options = append(append(op.Options, weft.Base(base)), s.queryOptions...)
	err = c.HideInferred("inferred", &op.Options)
	return op, err
}

// begin starts the job of a call, under the timeout that it asks for.
func begin(c *call.Call, kind jobs.Kind, ns *namespace.Namespace, description string) (context.Context, error) {
	// Blazegraph's users will try this parameter. Ignoring it would read or change another database.
	if name := c.Params.Get("namespace"); name != "" && name != ns.Name {
		return nil, call.Refuse(http.StatusBadRequest, "name the namespace in the path, as in /namespace/NAME/sparql")
	}
	timeout, err := c.Timeout()
	if err != nil {
		return nil, err
	}
	return c.Begin(kind, ns.Name, description, timeout)
}

var (
	describingOffers = call.GraphOffers.Preferring(weft.Turtle)
	graphRowOffers   = call.GraphRowOffers("subject", "predicate", "object")
	formNames        = [...][]string{weft.Select: {"select"}, weft.Ask: {"ask"}, weft.Construct: {"construct"}, weft.Describe: {"describe"}}
)

func runQuery(c *call.Call, ns *namespace.Namespace, op call.Operation) error {
	ctx, err := begin(c, jobs.Query, ns, op.Text)
	if err != nil {
		return err
	}
	rows, err := ns.DB.Query(ctx, op.Text, op.Options...)
	if err != nil {
		return err
	}
	defer rows.Close()
	var offer call.Offer
	if call.IsGraph(rows) {
		offer, err = c.Negotiate(call.GraphOffers, graphRowOffers)
	} else {
		offer, err = c.Negotiate(call.SolutionOffers)
	}
	if err != nil {
		return err
	}
	c.ReplyHeader()["Weft-Query-Form"] = formNames[rows.Form()]
	if c.Params.Has("download") {
		offer = download(c, offer)
	}
	if c.Method == http.MethodHead {
		return nil
	}
	return c.WriteRows(rows, offer)
}

func runUpdate(c *call.Call, ns *namespace.Namespace, op call.Operation) error {
	if err := c.Change(); err != nil {
		return err
	}
	ctx, err := begin(c, jobs.Update, ns, op.Text)
	if err != nil {
		return err
	}
	changes, err := ns.DB.Update(ctx, op.Text, op.Options...)
	if err == nil {
		reportChanges(c, http.StatusNoContent, changes)
	}
	return err
}

func reportChanges(c *call.Call, status int, changes weft.Changes) {
	c.ReplyHeader().Set("Weft-Inserted", strconv.FormatInt(changes.Inserted, 10))
	c.ReplyHeader().Set("Weft-Deleted", strconv.FormatInt(changes.Deleted, 10))
	c.SetStatus(status)
}
