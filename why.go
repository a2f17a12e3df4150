package weft

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/weft/weft/internal/rules"
	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// Proof says why a statement holds: it is asserted, or a rule infers it from premises that hold.
type Proof struct {
	Statement rdf.Quad
	Asserted  bool
	// Rule is the rule's name, or its Source if it has none. Source is its file and line.
	Rule, Source string
	Premises     []*Proof
	// Absent are the patterns that the rule needs to have no match.
	Absent []string
	// Repeated says that the premises are listed where the statement first occurs in the tree.
	Repeated bool
}

// Why proves a statement in the database as it is now. See [Snapshot.Why].
func (db *DB) Why(ctx context.Context, statement rdf.Quad) (*Proof, error) {
	return onSnapshot(db.under(ctx), func(s *Snapshot) (*Proof, error) { return s.Why(ctx, statement) })
}

// Why returns one proof of a statement, down to asserted ones, or [ErrNoStatement]. A zero G is the default graph.
func (s *Snapshot) Why(ctx context.Context, statement rdf.Quad) (*Proof, error) {
	if err := text.CheckQuad(termkey.Of(statement.S), termkey.Of(statement.P), termkey.Of(statement.O), termkey.Of(statement.G)); err != nil {
		return nil, err
	}
	pinned, err := s.retain()
	if err != nil {
		return nil, err
	}
	defer pinned.Close()
	proof, err := rules.Why(ctx, pinned, s.db.planOptions(), statement)
	if err != nil {
		return nil, err
	}
	return proofOf(proof), nil
}

// Inconsistencies is [Snapshot.Inconsistencies] for the database as it is now.
func (db *DB) Inconsistencies(ctx context.Context, limit int) ([]*Proof, error) {
	return onSnapshot(db.under(ctx), func(s *Snapshot) ([]*Proof, error) { return s.Inconsistencies(ctx, limit) })
}

// Inconsistencies returns a proof for each of up to limit contradictions that the rules have found. Each proves a
// statement with the predicate <urn:weft:rules:violates>, and its premises are the statements that clash.
func (s *Snapshot) Inconsistencies(ctx context.Context, limit int) ([]*Proof, error) {
	pinned, err := s.retain()
	if err != nil {
		return nil, err
	}
	defer pinned.Close()
	proofs, err := rules.Inconsistencies(ctx, pinned, s.db.planOptions(), limit)
	return proofsOf(proofs), err
}

func proofOf(p *rules.Proof) *Proof {
	return &Proof{p.Statement, p.Asserted, p.Rule, p.Source, proofsOf(p.Premises), p.Absent, p.Repeated}
}

func proofsOf(proofs []*rules.Proof) (all []*Proof) {
	for _, p := range proofs {
		all = append(all, proofOf(p))
	}
	return all
}

// String returns the proof as an indented tree, with a line for each statement.
func (p *Proof) String() string {
	var out strings.Builder
	p.write(&out, 0)
	return out.String()
}

// deepestIndent keeps the text of a long chain from growing with the square of its length.
const deepestIndent = 40

func (p *Proof) write(out *strings.Builder, depth int) {
	indent := func(depth int) string {
		if depth > deepestIndent {
			return fmt.Sprintf("%*s(%d) ", 2*deepestIndent, "", depth)
		}
		return strings.Repeat("  ", depth)
	}
	reason := "by " + p.Rule
	switch {
	case p.Asserted:
		reason = "asserted"
	case p.Repeated:
		reason = "as above"
	}
	fmt.Fprintf(out, "%s%s  [%s]\n", indent(depth), strings.TrimSuffix(p.Statement.String(), " ."), reason)
	for _, premise := range p.Premises {
		premise.write(out, depth+1)
	}
	for _, pattern := range p.Absent {
		fmt.Fprintf(out, "%s%s  [no match]\n", indent(depth+1), pattern)
	}
}

type proofJSON struct {
	Subject   string      `json:"subject"`
	Predicate string      `json:"predicate"`
	Object    string      `json:"object"`
	Graph     string      `json:"graph,omitempty"`
	Asserted  bool        `json:"asserted,omitempty"`
	Rule      string      `json:"rule,omitempty"`
	Source    string      `json:"source,omitempty"`
	Premises  []proofJSON `json:"premises,omitempty"`
	Absent    []string    `json:"absent,omitempty"`
	Repeated  bool        `json:"repeated,omitempty"`
}

// MarshalJSON implements [json.Marshaler]. The statement is the members subject, predicate, object and graph, in
// N-Triples syntax. The other members are named as the fields are, in lower case, and are left out if empty.
func (p *Proof) MarshalJSON() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // That is for the caller's encoder to decide.
	err := encoder.Encode(p.plain())
	return out.Bytes(), err
}

func (p *Proof) plain() proofJSON {
	s := p.Statement
	plain := proofJSON{s.S.String(), s.P.String(), s.O.String(), "", p.Asserted, p.Rule, p.Source, nil, p.Absent, p.Repeated}
	if !s.G.IsZero() {
		plain.Graph = s.G.String()
	}
	for _, premise := range p.Premises {
		plain.Premises = append(plain.Premises, premise.plain())
	}
	return plain
}
