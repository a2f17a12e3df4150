package cluster

import (
	"context"
	"slices"

	"google.golang.org/grpc"

	"github.com/weft/weft/internal/cluster/exchange"
	"github.com/weft/weft/internal/cluster/member"
	"github.com/weft/weft/internal/cluster/peer"
)

// shareQueries has the database's queries run on all nodes, and takes part in theirs.
func (n *Node) shareQueries(server *grpc.Server, s settings) {
	n.exchange = exchange.New(exchange.Options{Peers: peersByName{n.peers}, At: n.replica.Store().At, Tuning: s.tuning, Log: n.config.Log})
	n.exchange.Attach(n.db)
	n.exchange.Register(server)
	n.onClose(n.exchange.Close)
}

// awaitRuns returns when no query needs the node any more, or at the end of a drain's time.
func (n *Node) awaitRuns() {
	ctx, cancel := context.WithDeadline(context.Background(), n.drainBy)
	defer cancel()
	var told member.View
	if n.announced {
		told, _ = n.registry.View()
	}
	n.exchange.Leave(ctx, namesOf(told.Members))
}

// peersByName is a pool as [exchange.Peers].
type peersByName struct{ pool *peer.Pool }

func (p peersByName) Self() string { return p.pool.Self().Name }

func (p peersByName) Usable() []string { return namesOf(p.pool.Usable()) }

func (p peersByName) Newest() int64 { return p.pool.Newest() }

func (p peersByName) CatchUp(ctx context.Context, newest int64) error {
	return p.pool.CatchUp(ctx, newest)
}

func (p peersByName) Conn(name string) (grpc.ClientConnInterface, context.Context, error) {
	conn, err := p.pool.Conn(name)
	if err != nil {
		return nil, nil, err
	}
	return conn, conn.Alive(), nil
}

func namesOf(members []member.Member) []string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Name
	}
	return names
}

// sharesOf returns each member's share of the partitions, as long as all of them answer.
func sharesOf(members []member.Member) map[string]float64 {
	names := namesOf(slices.DeleteFunc(slices.Clone(members), func(m member.Member) bool { return m.Draining }))
	shares := make(map[string]float64)
	if len(names) > 0 {
		for i, share := range exchange.Shares(names) {
			shares[names[i]] = share
		}
	}
	return shares
}
