// Package exchange carries the messages of a query between the nodes that run it, over gRPC.
//
// Each run has its own streams, so that ending one cancels nothing else. The coordinator opens one to each node that it
// first sends to, and starts it with the plan and the snapshot's version; that node's part lasts exactly as long as the
// stream. The other nodes open streams to each other as they need them. Whoever comes first, the coordinator or another
// sender, creates a node's task for the run, and the later ones attach to it. A task that has ended leaves a tombstone.
//
// A stream is always read at once: package exec sends only what it has credit for.
//
// Any stream that breaks fails the run with [exec.ErrNodeLost]. The coordinator then leaves the node out for a while.
// A node that stops in good order first waits for the runs that were placed on it: see [Service.Leave].
package exchange
