package cluster

import (
	"context"
	"encoding/json"
	"slices"
)

// Report is what a node tells the cluster about itself, every half lease.
type Report struct {
	// Version is the latest commit that the node has seen.
	Version string `json:"version"`
	Cache   Cache  `json:"cache"`
	// Silent names the members that do not answer it.
	Silent []string `json:"silent,omitempty"`
}

// Cache describes a node's cache. The counts start with the process.
type Cache struct {
	Bytes        int64 `json:"bytes"`
	LimitBytes   int64 `json:"limitBytes"`
	Hits         int64 `json:"hits"`
	Misses       int64 `json:"misses"`
	FetchedBytes int64 `json:"fetchedBytes"`
	Evictions    int64 `json:"evictions"`
}

func (n *Node) currentReport() Report {
	status := n.replica.Status()
	c := status.Cache
	return Report{status.Version.String(), Cache{c.Used, c.Size, c.Hits, c.Misses, c.FetchedBytes, c.Evictions}, n.peers.Silent()}
}

func (n *Node) report(ctx context.Context) {
	encoded, _ := json.Marshal(n.currentReport()) // No field can fail.
	_ = n.registry.Report(ctx, encoded)           // The next one makes up for it.
}

func (n *Node) keepReporting(ctx context.Context) {
	for aside := false; n.rest(ctx); {
		n.report(ctx)
		if isolated := n.isolated(ctx); isolated != aside {
			aside = isolated
			n.standAside(aside)
		}
	}
}

// isolated reports whether the node reaches etcd but not most of the others, one of which does better. As the writer
// it would keep its lease, and they could not pass it their writes.
func (n *Node) isolated(ctx context.Context) bool {
	silent := len(n.peers.Silent())
	if view, _ := n.registry.View(); 2*silent <= len(view.Members) {
		return false
	}
	overview, err := readOverview(ctx, n.etcd, n.config.Lease/2)
	// A node that has crashed is silent too, but its last report does not miss this one.
	return err == nil && slices.ContainsFunc(overview.Members, func(m Member) bool {
		return len(m.Silent) < silent && slices.Contains(m.Silent, n.registry.Self().Name)
	})
}

func (n *Node) standAside(aside bool) {
	n.role.Lock()
	defer n.role.Unlock()
	if aside {
		n.config.Log.Warn("this node reaches few of the others, and leaves writing to them")
	}
	n.replica.SetCandidate(!aside && !n.retired)
}
