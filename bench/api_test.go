package main

import (
	"cmp"
	"flag"
	"io"
	"testing"

	"github.com/weft/weft"
	"github.com/weft/weft/bench/workload"
)

var (
	apiDatabase = flag.String("db", "", "the database for BenchmarkAPI")
	apiWorkload = flag.String("workload", "social", "the workload for BenchmarkAPI, whose data the database holds")
)

// BenchmarkAPI times a workload in the engine alone, with its peak of memory, and through the Go API, reading
// every row as terms or writing the result in its format.
func BenchmarkAPI(b *testing.B) {
	if *apiDatabase == "" {
		b.Skip("name a database with -db")
	}
	queries, err := workload.ByName(*apiWorkload)
	if err != nil {
		b.Fatal(err)
	}
	db, err := weft.Open(*apiDatabase, &weft.Options{ReadOnly: true})
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	for _, q := range queries {
		b.Run(q.Name+"/engine", func(b *testing.B) {
			for b.Loop() {
				analysis, err := db.Analyze(b.Context(), q.Text)
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(analysis.PeakMemoryBytes)/(1<<20), "peak-MiB")
			}
		})
		b.Run(q.Name+"/rows", func(b *testing.B) {
			for b.Loop() {
				rows, err := db.Query(b.Context(), q.Text)
				if err != nil {
					b.Fatal(err)
				}
				for _, err := range rows.All() {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
		})
		b.Run(q.Name+"/write", func(b *testing.B) {
			for b.Loop() {
				rows, err := db.Query(b.Context(), q.Text)
				if err == nil {
					err = rows.Write(io.Discard, cmp.Or(q.Format, rows.Form().Formats()[0]))
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
