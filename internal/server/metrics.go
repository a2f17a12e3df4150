package server

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"

	"github.com/weft/weft/internal/server/access"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/jobs"
	"github.com/weft/weft/internal/store"
)

// metrics are what Prometheus scrapes.
type metrics struct {
	registry  *prometheus.Registry
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
	sent      prometheus.Counter
	cutOff    prometheus.Counter
}

func newMetrics(s *server) *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "weft_requests_total", Help: "Requests that have ended, by kind of job and status.",
		}, []string{"kind", "status"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "weft_request_duration_seconds", Help: "Time from the start of a job to the end of its reply.",
			Buckets: prometheus.ExponentialBuckets(0.0001, 4, 12),
		}, []string{"kind"}),
		sent:   prometheus.NewCounter(prometheus.CounterOpts{Name: "weft_sent_bytes_total", Help: "Bytes of results, before compression."}),
		cutOff: prometheus.NewCounter(prometheus.CounterOpts{Name: "weft_replies_cut_off_total", Help: "Replies that failed after they had begun."}),
	}
	m.registry.MustRegister(m.requests, m.durations, m.sent, m.cutOff, stateCollector{s},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if s.Node != nil {
		m.registry.MustRegister(s.Node)
	}
	return m
}

func (m *metrics) count(o call.Outcome) {
	kind := "other"
	if o.Job != nil {
		kind = string(o.Job.Kind)
		m.durations.WithLabelValues(kind).Observe(time.Since(o.Job.Started).Seconds())
		m.sent.Add(float64(o.Job.Sent.Load()))
	}
	if m.requests.WithLabelValues(kind, strconv.Itoa(o.Status)).Inc(); o.CutOff {
		m.cutOff.Inc()
	}
}

func (m *metrics) serve(c *call.Call) error {
	if err := c.Require(access.Admin); err != nil {
		return err
	}
	families, err := m.registry.Gather()
	if err != nil {
		return err
	}
	c.ReplyHeader().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(c, family); err != nil {
			return err
		}
	}
	return nil
}

// stateCollector reports what is read at the time of a scrape.
type stateCollector struct{ s *server }

func newGauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("weft_"+name, help, labels, nil)
}

var (
	runningGauge    = newGauge("running_requests", "Jobs that are running.", "kind")
	statementsGauge = newGauge("statements", "Statements in a namespace.", "namespace", "origin")
	bytesGauge      = newGauge("stored_bytes", "Size of a namespace's dictionary and indexes.", "namespace")
	memoryGauge     = newGauge("query_memory_bytes", "Memory that running queries have taken.")
	limitGauge      = newGauge("query_memory_limit_bytes", "Memory that they may take before they spill.")
	spilledGauge    = newGauge("temporary_bytes", "Disk that running queries have spilled to.")
	waitingGauge    = newGauge("waiting_queries", "Large queries that wait for memory.")
	pendingGauge    = newGauge("pending_changes", "About how many changes wait to be merged.", "namespace")
)

// Describe sends nothing, which the registry takes for a collector whose metrics vary.
func (stateCollector) Describe(chan<- *prometheus.Desc) {}

func (c stateCollector) Collect(to chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int64, labels ...string) {
		to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	running := map[jobs.Kind]int64{jobs.Query: 0, jobs.Update: 0, jobs.Load: 0, jobs.Backup: 0}
	for _, job := range c.s.site.Jobs.Running() {
		running[job.Kind]++
	}
	for kind, count := range running {
		gauge(runningGauge, count, string(kind))
	}
	if resources := c.s.Database.Resources; resources != nil {
		stats := resources.Stats()
		gauge(memoryGauge, stats.MemoryBytes)
		gauge(limitGauge, stats.MemoryLimit)
		gauge(spilledGauge, stats.TempBytes)
		gauge(waitingGauge, int64(stats.Waiting))
	}
	// The other figures matter most while a cluster's database cannot be read.
	if node := c.s.Node; node != nil && node.Ready(context.Background()) != nil {
		return
	}
	entries, err := c.s.entries()
	if err != nil && !errors.Is(err, store.ErrUnavailable) {
		to <- prometheus.NewInvalidMetric(statementsGauge, err)
	}
	for _, e := range entries {
		gauge(statementsGauge, e.Triples+e.Quads, e.Name, "asserted")
		gauge(statementsGauge, e.Inferred, e.Name, "inferred")
		gauge(bytesGauge, e.Bytes, e.Name)
		gauge(pendingGauge, e.pending, e.Name)
	}
}
