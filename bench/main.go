// Bench generates data, starts peers, and times SPARQL endpoints side by side on the same queries and updates.
//
//	go run ./bench generate university --triples 10000000 > university.nt
//	go run ./bench peer virtuoso --dir virtuoso --load university.nt
//	go run ./bench run university weft=URL virtuoso=URL --out results
//	go run ./bench report results
//	go run ./bench commits weft=URL virtuoso=URL
//	go run ./bench churn university weft=URL
//	go run ./bench small weft=URL virtuoso=URL
//	go run ./bench explore weft=URL qlever=URL
//	go run ./bench cold social weft=URL -- weft serve --db social.db
//	go run ./bench pressure weft=URL
//	go run ./bench soak weft=URL
//	go run ./bench limits social.db
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// defaultTimeout is the same for the runner and the peers, so that a query that one has given up on does
// not take cores from the next.
const defaultTimeout = time.Minute

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:          "bench",
		Short:        "Generate data, start peers and time SPARQL endpoints side by side",
		SilenceUsage: true,
	}
	root.AddCommand(generateCommand(), peerCommand(), showCommand(), runCommand(), reportCommand(), commitsCommand(), churnCommand())
	root.AddCommand(smallCommand(), exploreCommand(), coldCommand(), pressureCommand(), soakCommand(), limitsCommand())
	root.AddCommand(rulesCommand())
	return root
}
