package workbench_test

import (
	"encoding/json"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/weft/weft/internal/server"
	"github.com/weft/weft/internal/server/servertest"
)

func TestCluster(t *testing.T) {
	node := servertest.NewNode()
	node.Described = json.RawMessage(`{"self": "a", "writer": "<b>", "members": [
		{"name": "a", "url": "http://a:9999", "threads": 8, "share": 0.52, "version": "3.7", "silent": ["<b>"],
			"cache": {"bytes": 1048576, "limitBytes": 2097152, "fetchedBytes": 4096}},
		{"name": "<b>", "url": "http://b:9999", "threads": 8, "share": 0.48, "version": "3.7", "draining": true,
			"cache": {"bytes": 0, "limitBytes": 2097152, "fetchedBytes": 0}}]}`)
	b := serveWith(t, server.Options{Node: node}).open(t, "")
	b.click("nav a", "Cluster")
	b.seeAll("tbody .name", "a", "<b>")
	b.seeAll("tbody .badge", "serves this page", "cannot reach <b>", "writer", "stopping")
	b.see("tbody tr", "1.0 MiB of 2.0 MiB")
	b.look("cluster")

	// The page's own module draws an analysis as a cluster gives it.
	b.do(chromedp.Evaluate[chromedp.Void](`import(new URL("assets/plan.js", location.href)).then(({ planView }) =>
		document.querySelector(".outlet").replaceChildren(...planView({
			plan: [{ name: "exchange", nanos: 4e6, sentBytes: 3072 }],
			nodes: [{ name: "a", nanos: 3e6, sentBytes: 1024, receivedBytes: 2048 }, { name: "b", nanos: 1e6, sentBytes: 2048, receivedBytes: 1024 }],
		}))); undefined`))
	b.see(".nodes tbody tr", "75%")
	b.see(".operator .badge", "sent 3.0 KiB")
	b.look("plan-by-node")
}
