//go:build unix

package cluster_test

import (
	"context"
	"io"
	"strings"

	"github.com/weft/weft/internal/cluster/clustertest"
)

type node = clustertest.Node

// role is what the victim of a fault does in the round. Every node is a worker.
type role string

const (
	worker      role = "worker"      // no client calls it
	coordinator role = "coordinator" // the round's query or write goes to it
	writer      role = "writer"
	everyone    role = "everyone" // the fault has no one victim
)

// fault is something that goes wrong, until it is mended.
type fault struct {
	name         string
	roles        []role
	strike, mend func(*clustertest.Cluster, *node)
}

func onVictim(f func(*node)) func(*clustertest.Cluster, *node) {
	return func(_ *clustertest.Cluster, victim *node) { f(victim) }
}

func onAll(f func(*node)) func(*clustertest.Cluster, *node) {
	return func(c *clustertest.Cluster, _ *node) {
		for _, n := range c.Nodes {
			f(n)
		}
	}
}

var (
	anyRole = []role{writer, worker, coordinator}
	noRole  = []role{everyone}
	heal    = onVictim((*node).Heal)
)

const cutFromS3 = "cut from S3"

var faults = []fault{
	{"kill", anyRole, onVictim((*node).Kill), onVictim((*node).Start)},
	{"pause", anyRole, onVictim((*node).Pause), onVictim((*node).Resume)},
	{"cut off", anyRole, onVictim((*node).Cut), heal},
	{"cut from peers", anyRole, onVictim(func(n *node) { n.Peers.Cut() }), heal},
	{"cut from etcd", []role{writer, worker}, onVictim(func(n *node) { n.Etcd.Cut() }), heal},
	{cutFromS3, []role{writer, worker}, onVictim(func(n *node) { n.Store.Cut() }), heal},
	{"reset connections", []role{writer}, onVictim((*node).Reset), heal},
	{"etcd silent", noRole, onAll(func(n *node) { n.Etcd.Cut() }), onAll((*node).Heal)},
	{"etcd stopped", noRole, func(c *clustertest.Cluster, _ *node) { c.StopEtcd() }, func(c *clustertest.Cluster, _ *node) { c.StartEtcd() }},
	{"S3 silent", noRole, onAll(func(n *node) { n.Store.Cut() }), onAll((*node).Heal)},
	{"kill all", noRole, onAll((*node).Kill), onAll((*node).Start)},
	{"kill a load", noRole, killALoad, onAll(func(*node) {})},
}

// killALoad lets a command take the writer's place and read some statements, which would break the ledger.
func killALoad(c *clustertest.Cluster, _ *node) {
	ctx, kill := context.WithCancel(c.Context())
	load := c.Command(ctx, "load", "--format", "nt", "-")
	input, err := load.StdinPipe()
	must(c, err)
	must(c, load.Start())
	// More than a pipe holds, so that the write ends only once the load is reading.
	_, err = io.WriteString(input, strings.Repeat("<x:ledger> <x:count> \"-1\" .\n", 20_000))
	kill()
	_ = load.Wait()
	must(c, err)
}

// activity is what is under way when a fault strikes, beside the clients that never stop.
type activity string

const (
	querying   activity = "query"
	streaming  activity = "long result" // of which some has been read
	paging     activity = "long page"   // the same, in a stable order
	committing activity = "commit"
	closing    activity = "closure" // of the statements that a commit changes
	inferring  activity = "new rules"
)

var activities = []activity{committing, streaming, closing, querying, paging, inferring}

type scenario struct {
	fault
	role
	activity
}

// scenarios returns every combination.
func scenarios() (all []scenario) {
	for _, f := range faults {
		for _, r := range f.roles {
			for _, a := range activities {
				all = append(all, scenario{f, r, a})
			}
		}
	}
	return all
}
