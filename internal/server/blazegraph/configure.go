package blazegraph

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/namespace"
)

// axiomsOf returns the class of a namespace's axioms, or an error for properties that cannot be honoured.
func axiomsOf(p namespace.Properties) (string, error) {
	axioms, quads := strings.TrimSpace(p[axiomsKey]), hasQuads(p)
	switch {
	case flag(p, identifiersKey, false) || flag(p, provenanceKey, false):
		return "", call.Refuse(http.StatusBadRequest, "%s is not supported: use the triple terms of RDF 1.2", identifiersKey)
	case axioms == noAxioms || axioms == "" && quads:
		return noAxioms, nil
	case axioms == "":
		return owlAxioms, nil
	case axioms != rdfsAxioms && axioms != owlAxioms:
		return "", call.Refuse(http.StatusBadRequest, "the axioms %q are not supported: use NoAxioms, RdfsAxioms or OwlAxioms, or set rules with weft rules", axioms)
	}
	return axioms, nil
}

// configure sets a database up as its properties say.
func configure(ctx context.Context, db *weft.DB, p namespace.Properties) error {
	if _, err := axiomsOf(p); err != nil {
		return err
	}
	err := db.SetUnionDefaultGraph(hasQuads(p))
	if err == nil && flag(p, truthMaintenanceKey, true) {
		err = infer(ctx, db, p)
	}
	// Where the index is not asked for outright, the first search builds it.
	if err == nil && flag(p, textIndexKey, false) {
		err = db.BuildTextIndex(ctx)
	}
	return err
}

//go:embed owl-axioms.rules
var owlRules string

// missingRules returns the rules for a database's axioms, unless it has rules already.
func missingRules(db *weft.DB, p namespace.Properties) ([]weft.RuleFile, error) {
	axioms, err := axiomsOf(p)
	if err != nil || p == nil || axioms == noAxioms {
		return nil, err
	}
	if present, err := db.Rules(); err != nil || len(present) > 0 {
		return nil, err
	}
	rules := []weft.RuleFile{weft.RDFS()}
	if axioms == owlAxioms {
		rules = append(rules, weft.RuleFile{Name: "owl-axioms", Text: owlRules})
	}
	return rules, nil
}

func infer(ctx context.Context, db *weft.DB, p namespace.Properties) error {
	rules, err := missingRules(db, p)
	if rules != nil {
		_, err = db.SetRules(ctx, nil, rules...)
	}
	return err
}

// checkConfigured stands in for configure where nothing may be written.
func checkConfigured(_ context.Context, db *weft.DB, p namespace.Properties) error {
	rules, err := missingRules(db, p)
	if rules != nil && flag(p, truthMaintenanceKey, true) {
		return errors.New("they call for inference that has not been done: start once without --read-only")
	}
	return err
}

// ApplyProperties sets up the namespaces that have properties, which an operator may have put beside their data.
func (a *API) ApplyProperties(ctx context.Context, readOnly bool) error {
	apply := configure
	if readOnly {
		apply = checkConfigured
	}
	for _, ns := range a.Namespaces.All() {
		if ns.Properties != nil {
			if err := apply(ctx, ns.DB, ns.Properties); err != nil {
				return fmt.Errorf("the properties of the namespace %s: %w", ns.Name, err)
			}
		}
	}
	return nil
}
