package cluster

import "github.com/prometheus/client_golang/prometheus"

// Describe sends nothing, which a registry takes for a collector whose metrics vary.
func (*Node) Describe(chan<- *prometheus.Desc) {}

// Collect sends the node's metrics. It calls neither etcd nor another node, so it works when they do not.
func (n *Node) Collect(to chan<- prometheus.Metric) {
	send := func(kind prometheus.ValueType) func(name, help string, value int64) {
		return func(name, help string, value int64) {
			to <- prometheus.MustNewConstMetric(prometheus.NewDesc("weft_"+name, help, nil, nil), kind, float64(value))
		}
	}
	gauge, counter := send(prometheus.GaugeValue), send(prometheus.CounterValue)
	view, _ := n.registry.View()
	status := n.replica.Status()
	var writer int64
	if status.IsWriter {
		writer = 1
	}
	gauge("cluster_members", "Nodes that hold a lease.", int64(len(view.Members)))
	gauge("cluster_usable_members", "Those of them that this node places work on.", int64(len(n.peers.Usable())))
	gauge("cluster_writer", "1 if this node is the writer.", writer)
	queries := n.exchange.Stats()
	gauge("cluster_tasks", "Queries on several nodes that this one takes part in.", int64(queries.Tasks))
	counter("cluster_queries_total", "Runs of queries that this node has shared with others.", queries.Runs)
	counter("cluster_restarts_total", "Those of them that lost a node.", queries.Restarts)
	counter("cluster_sent_bytes_total", "Bytes that queries have sent to other nodes.", queries.SentBytes)
	counter("cluster_received_bytes_total", "Bytes that they have received.", queries.ReceivedBytes)
	gauge("cache_bytes", "Size of the cache.", status.Cache.Used)
	gauge("cache_limit_bytes", "The most that the cache keeps.", status.Cache.Size)
	counter("cache_hits_total", "Reads that the cache has answered.", status.Cache.Hits)
	counter("cache_misses_total", "Reads that went to the object store.", status.Cache.Misses)
	counter("cache_fetched_bytes_total", "Bytes that came from the object store.", status.Cache.FetchedBytes)
	counter("cache_evictions_total", "Extents that were dropped for room.", status.Cache.Evictions)
}
