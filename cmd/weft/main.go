// Command weft loads, queries, updates, dumps and serves RDF databases. Results go to standard output, and progress
// and errors to standard error.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	_ "github.com/weft/weft/cmd/weft/lategc" // for a quick start
	"github.com/weft/weft/internal/results"
)

// Exit codes.
const (
	exitFailure     = 1
	exitInterrupted = 130 // as a shell reports SIGINT
)

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills the process
	switch err := rootCommand().ExecuteContext(ctx); {
	case err == nil || errors.Is(err, errClosedOutput):
		return 0
	case ctx.Err() != nil:
		report(os.Stderr, errors.New("interrupted"))
		return exitInterrupted
	case errors.Is(err, errReported):
		return exitFailure
	default:
		report(os.Stderr, err)
		return exitFailure
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:                "weft",
		Short:              "An RDF database that answers SPARQL on all cores",
		SilenceErrors:      true,
		SilenceUsage:       true,
		DisableSuggestions: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	root.AddCommand(loadCommand(), queryCommand(), updateCommand(), serveCommand(), dumpCommand(), parseCommand(), versionCommand())
	root.AddCommand(infoCommand(), checkCommand(), compactCommand(), backupCommand(), restoreCommand())
	root.AddCommand(shellCommand(), rulesCommand(), whyCommand())
	root.AddCommand(nodeCommand(), trialCommand(), publishCommand(), secretCommand())
	if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], cobra.ShellCompRequestCmd) {
		addCompletions(root) // It takes longer than a small query.
	}
	return root
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			version := "(unknown)"
			if build, ok := debug.ReadBuildInfo(); ok {
				version = build.Main.Version
			}
			_, err := fmt.Printf("weft %s %s %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}

// report prints an error. Errors quote file names and data, which must not steer the terminal.
func report(w io.Writer, err error) {
	message, stack, _ := strings.Cut(err.Error(), "\ngoroutine ")
	fmt.Fprintln(w, "weft:", results.Visible(message))
	if stack != "" {
		for line := range strings.Lines("goroutine " + stack) {
			fmt.Fprintln(w, results.Visible(strings.TrimSpace(line)))
		}
	}
}

// errReported is a failure that the command has described itself.
var errReported = errors.New("failed")
