package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weft/weft/internal/cluster/catalog"
	"github.com/weft/weft/internal/cluster/member"
	"github.com/weft/weft/internal/store"
)

// Overview is the state of a cluster, as etcd has it.
type Overview struct {
	// Self names the node that was asked, if one was.
	Self string `json:"self,omitempty"`
	// Writer names the holder of the writer's lease, if there is one. It is no member during a weft load.
	Writer  string   `json:"writer"`
	Members []Member `json:"members"`
}

// Member is a node with its latest report.
type Member struct {
	member.Member
	Report
	// Share is how much of the partitions it is given, from 0 to 1.
	Share float64 `json:"share"`
}

// Overview asks etcd for the state of the cluster.
func (s *Services) Overview(ctx context.Context) (*Overview, error) {
	etcd, err := s.connectEtcd(ctx)
	if err != nil {
		return nil, err
	}
	defer etcd.Close()
	return readOverview(ctx, etcd, DefaultLease)
}

// Overview returns the cluster's [Overview].
func (n *Node) Overview(ctx context.Context) (any, error) {
	overview, err := readOverview(ctx, n.etcd, n.config.Lease)
	if err != nil {
		return nil, err
	}
	overview.Self = n.registry.Self().Name
	return overview, nil
}

func readOverview(ctx context.Context, etcd *clientv3.Client, patience time.Duration) (*Overview, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	overview := &Overview{Members: []Member{}}
	var reports map[string][]byte
	view, err := member.List(ctx, etcd)
	if err == nil {
		reports, err = member.Reports(ctx, etcd)
	}
	if err == nil {
		overview.Writer, err = catalog.Writer(ctx, etcd)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: etcd: %v", store.ErrUnavailable, err) //nolint:errorlint // its deadline is not the caller's
	}
	shares := sharesOf(view.Members)
	for _, m := range view.Members {
		entry := Member{Member: m, Share: shares[m.Name]}
		_ = json.Unmarshal(reports[m.Name], &entry.Report) // A node that has just joined has none.
		overview.Members = append(overview.Members, entry)
	}
	return overview, nil
}
