package cluster

import (
	"context"

	"github.com/weft/weft/internal/cluster/peer"
)

// watchStore has the others avoid this node while it cannot reach the object store. Otherwise each of their queries
// would find that out by waiting for it.
func (n *Node) watchStore(ctx context.Context, server *peer.Server) {
	for fit := true; n.rest(ctx); {
		probe, cancel := context.WithTimeout(ctx, n.config.Lease)
		err := n.replica.Probe(probe)
		cancel()
		if reached := err == nil; reached != fit && ctx.Err() == nil {
			if fit = reached; fit {
				n.config.Log.Info("the object store answers again")
			} else {
				n.config.Log.Warn("the object store does not answer", "error", err)
			}
			server.SetFit(fit)
			n.peers.SetFit(fit)
		}
	}
}
