package update

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// Model is where a request puts statements. The zero Model is SPARQL's.
type Model struct {
	// Union makes the default graph a view of all graphs: a deletion from it is one from each. No graph is
	// missing either, only empty.
	Union bool
	// Unnamed, if set, is the graph that a Union keeps the statements in that name none.
	Unnamed rdf.Term
	// DropNames makes LOAD ignore the graph names in a document.
	DropNames bool
}

// steps returns the operations that do, under SPARQL's rules, what one means in the model.
func (m Model) steps(operation sparql.Operation) []sparql.Operation {
	if m.Union {
		switch op := operation.(type) {
		case *sparql.Modify:
			return []sparql.Operation{m.modify(*op)}
		case *sparql.Load:
			return []sparql.Operation{&sparql.Load{Source: op.Source, Into: m.graph(op.Into), Silent: op.Silent}}
		case *sparql.Clear:
			if op.Named {
				break
			}
			return m.clear(op.Graph, op.Drop)
		case *sparql.Transfer:
			return m.transfer(*op)
		}
	}
	return []sparql.Operation{operation}
}

func (m Model) graph(name rdf.Term) rdf.Term {
	if name.IsZero() {
		return m.Unnamed
	}
	return name
}

// parts returns the stored graphs that make up one. A bulk load may have filled the graph without a name.
func (m Model) parts(name rdf.Term) []rdf.Term {
	if m.graph(name) == m.Unnamed {
		return slices.Compact([]rdf.Term{{}, m.Unnamed})
	}
	return []rdf.Term{name}
}

func (m Model) modify(op sparql.Modify) *sparql.Modify {
	if !m.Unnamed.IsZero() && op.With.IsZero() {
		op.Insert = slices.Clone(op.Insert)
		for i := range op.Insert {
			if op.Insert[i].Name == nil {
				op.Insert[i].Name = &sparql.Node{Term: m.Unnamed}
			}
		}
	}
	return &op
}

func (m Model) clear(name rdf.Term, drop bool) (steps []sparql.Operation) {
	for _, part := range m.parts(name) {
		steps = append(steps, &sparql.Clear{Graph: part, Default: part.IsZero(), Drop: drop, Silent: true})
	}
	return steps
}

func (m Model) transfer(op sparql.Transfer) (steps []sparql.Operation) {
	if m.graph(op.From) == m.graph(op.To) {
		return nil
	}
	if op.Replace {
		steps = m.clear(op.To, false)
	}
	for _, part := range m.parts(op.From) {
		steps = append(steps, &sparql.Transfer{From: part, To: m.graph(op.To), DropSource: op.DropSource, Silent: true})
	}
	return steps
}

// withRemover calls f with a sink that deletes as the model says.
func (m Model) withRemover(tx *store.Tx, f func(remove termkey.QuadFunc) error) error {
	if !m.Union {
		return f(tx.Delete)
	}
	return Everywhere(tx, f)
}

// Everywhere calls f with a function that deletes a statement and, if that names no graph, also its triple
// from each graph that has it now.
func Everywhere(tx *store.Tx, f func(remove termkey.QuadFunc) error) error {
	snapshot, err := tx.AssertedSnapshot()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if len(snapshot.Graphs()) == 0 {
		return f(tx.Delete)
	}
	terms, quads := snapshot.Terms(nil).NewReader(), snapshot.View(store.SPOG).Cursor()
	defer quads.Close()
	var graphs []batch.ID
	return f(func(s, p, o, g []byte) error {
		if err := tx.Delete(s, p, o, g); err != nil || len(g) > 0 {
			return err
		}
		var triple index.Key
		for i, key := range [][]byte{s, p, o} {
			var stored bool
			if triple[i], stored = terms.Find(key); !stored {
				return nil
			}
		}
		graphs = appendGraphs(graphs[:0], quads, triple)
		for _, graph := range graphs {
			if err := tx.Delete(s, p, o, terms.Key(graph)); err != nil {
				return err
			}
		}
		return nil
	})
}

// appendGraphs appends the graphs that hold a triple, from a cursor over SPOG.
func appendGraphs(graphs []batch.ID, quads index.Cursor, triple index.Key) []batch.ID {
	for more := quads.Seek(triple); more; more = quads.Next() {
		s, p, o, g := quads.Col(0), quads.Col(1), quads.Col(2), quads.Col(3)
		for row := range quads.Len() {
			switch slices.Compare([]batch.ID{s[row], p[row], o[row]}, triple[:3]) {
			case 0:
				graphs = append(graphs, g[row])
			case 1:
				return graphs
			}
		}
	}
	return graphs
}
