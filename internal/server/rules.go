package server

import (
	"net/http"
	"strings"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/jobs"
	"github.com/weft/weft/internal/server/namespace"
)

var shippedRules = map[string]func() weft.RuleFile{"rdfs": weft.RDFS, "owl-rl": weft.OWLRL}

// setRules replaces the rules with the shipped ones that the parameter "with" names, and those in the body.
func setRules(c *call.Call, ns *namespace.Namespace) error {
	var files []weft.RuleFile
	for _, name := range c.Params["with"] {
		shipped := shippedRules[name]
		if shipped == nil {
			return call.Refuse(http.StatusBadRequest, `with is "rdfs" or "owl-rl"`)
		}
		files = append(files, shipped())
	}
	base, err := c.Base("base")
	if err != nil {
		return err
	}
	body, err := c.ReadAll()
	if err != nil {
		return err
	}
	if body = strings.TrimPrefix(body, "\uFEFF"); strings.TrimSpace(body) != "" {
		files = append(files, weft.RuleFile{Name: "body", Text: body, Base: base})
	}
	if len(files) == 0 {
		return call.Refuse(http.StatusBadRequest, "send rules, or name shipped ones as in ?with=rdfs; DELETE removes all")
	}
	ctx, err := begin(c, jobs.Load, ns, "set rules")
	if err != nil {
		return err
	}
	stats, err := ns.DB.SetRules(ctx, &weft.RuleOptions{Progress: c.Report}, files...)
	if err != nil {
		return err
	}
	return c.ReplyJSON(map[string]int64{"inferred": stats.Inferred})
}

func clearRules(c *call.Call, ns *namespace.Namespace) error {
	ctx, err := begin(c, jobs.Load, ns, "clear rules")
	if err != nil {
		return err
	}
	c.SetStatus(http.StatusNoContent)
	return ns.DB.ClearRules(ctx)
}
