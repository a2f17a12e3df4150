package server_test

import (
	"testing"

	"github.com/weft/weft/internal/server/servertest"
)

func TestSettingRules(t *testing.T) {
	const target = "/api/namespaces/kb/rules"
	s := servertest.Start(t, servertest.Config{Data: ":a :p :b . :q <http://www.w3.org/2000/01/rdf-schema#range> :C ."})
	typed := get("ASK { :a a :C }")
	s.Send("PUT", target+"?with=rdfs", "\uFEFFPREFIX : <x:>\r\nCONSTRUCT { ?o :q ?s } WHERE { ?s :p ?o }").Want(200, `"inferred":`)
	s.Get(typed).Want(200, "true")

	s.Send("PUT", target, "CONSTRUCT {\n oops").Want(400).WantHeader("Weft-Error-Position", "2:")
	s.Send("PUT", target, "").Want(400, "DELETE")
	s.Send("PUT", target+"?with=/etc/rules", "").Want(400, "rdfs")
	s.Get(typed).Want(200, "true")

	s.Send("DELETE", target, "").Want(204)
	s.Get(typed).Want(200, "false")
}
