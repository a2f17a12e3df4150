package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/results"
)

type rulesFlags struct {
	location
	resourceFlags
	stats bool
	most  int
}

func rulesCommand() *cobra.Command {
	var f rulesFlags
	cmd := &cobra.Command{
		Use:   "rules --db DIR (set rdfs|owl-rl|FILE... | show | check | clear)",
		Short: "Set, show or clear the rules that infer further statements",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return errors.New("give set, show, check or clear") },
	}
	f.addLocationFlags(cmd)
	set := &cobra.Command{
		Use:     "set rdfs|owl-rl|FILE...",
		Short:   "Replace the rules, and infer all that follows from them",
		Example: "  weft rules --db family.db set owl-rl examples/family.rules",
		RunE:    func(cmd *cobra.Command, args []string) error { return f.set(cmd.Context(), args) },
	}
	f.addResourceFlags(set)
	set.Flags().BoolVar(&f.stats, "stats", false, "print what each rule derived, and its time")
	check := f.subcommand("check", "Print the inconsistencies that the rules have found, and fail if there are any", true, f.check)
	check.Flags().IntVar(&f.most, "limit", 100, "print at most `N`")
	cmd.AddCommand(set, check,
		f.subcommand("show", "Print the rules", true, showRules),
		f.subcommand("clear", "Remove the rules and all that they inferred", false, func(ctx context.Context, db *weft.DB) error { return db.ClearRules(ctx) }))
	return cmd
}

func (f *rulesFlags) subcommand(name, short string, readOnly bool, run func(context.Context, *weft.DB) error) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return f.use(cmd.Context(), &weft.Options{ReadOnly: readOnly, MustExist: true}, func(db *weft.DB) error { return run(cmd.Context(), db) })
	}}
}

func readRules(names []string) (files []weft.RuleFile, err error) {
	for _, name := range names {
		file, err := weft.ReadRules(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, weft.CheckRules(files...)
}

func (f *rulesFlags) set(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return errors.New("give rdfs, owl-rl or a file of rules")
	}
	files, err := readRules(names)
	if err != nil {
		return err
	}
	if f.memory != 0 {
		debug.SetMemoryLimit(int64(f.memory))
	}
	var opts weft.Options
	if err := f.limit(&opts); err != nil {
		return err
	}
	return f.use(ctx, &opts, func(db *weft.DB) error {
		start, display := time.Now(), newProgressDisplay()
		stats, err := db.SetRules(ctx, &weft.RuleOptions{Progress: display.update}, files...)
		if display.close(); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Inferred %s with %s in %v, %v with the indexes\n",
			count(stats.Inferred, "statement"), count(int64(len(stats.Rules)), "rule"), stats.Fixpoint.Round(time.Millisecond), since(start))
		if f.stats {
			err = toStdout(func(out io.Writer) error { return printRuleStats(out, stats.Rules) })
		}
		warnOfInconsistency(ctx, db)
		return err
	})
}

func printRuleStats(out io.Writer, rules []weft.RuleStat) error {
	slices.SortStableFunc(rules, func(a, b weft.RuleStat) int { return cmp.Compare(b.Derivations, a.Derivations) })
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "Derivations\tTime\tRule\tSource")
	for _, r := range rules {
		fmt.Fprintf(w, "%d\t%v\t%s\t%s\n", r.Derivations, r.Time.Round(100*time.Microsecond), r.Name, results.Visible(r.Source))
	}
	return w.Flush()
}

// warnOfInconsistency prints the first few that the database has, after a change that stands whatever happens now.
func warnOfInconsistency(ctx context.Context, db *weft.DB) {
	const shown = 3
	proofs, err := db.Inconsistencies(ctx, shown+1)
	if len(proofs) > 0 {
		fmt.Fprintln(os.Stderr, "weft: the data is inconsistent:")
		printProofs(os.Stderr, proofs[:min(len(proofs), shown)])
	}
	if len(proofs) > shown {
		fmt.Fprintln(os.Stderr, "weft: there is more, which weft rules check prints")
	}
	if err != nil {
		report(os.Stderr, fmt.Errorf("cannot look for inconsistencies: %w", err))
	}
}

func (f *rulesFlags) check(ctx context.Context, db *weft.DB) error {
	if f.most < 1 {
		return errors.New("the limit must be at least 1")
	}
	proofs, err := db.Inconsistencies(ctx, f.most)
	if err != nil || len(proofs) == 0 {
		return err
	}
	return cmp.Or(toStdout(func(out io.Writer) error { printProofs(out, proofs); return nil }), errors.New("the data is inconsistent"))
}

// showRules prints the files so that, together, they are a file with the same rules.
func showRules(_ context.Context, db *weft.DB) error {
	files, err := db.Rules()
	if err != nil {
		return err
	}
	if len(files) == 0 {
		fmt.Fprintln(os.Stderr, "The database has no rules")
	}
	return toStdout(func(out io.Writer) error {
		for i, file := range files {
			if i > 0 && !endsInSeparator(files[i-1]) {
				fmt.Fprintln(out, ";")
			}
			fmt.Fprintf(out, "# From %s\n\n", results.Visible(file.Name))
			for line := range strings.Lines(strings.TrimPrefix(file.Text, "\uFEFF")) {
				if line = strings.TrimRight(line, "\r\n"); isTerminal(os.Stdout) {
					line = results.Visible(strings.ReplaceAll(line, "\t", "  "))
				}
				fmt.Fprintln(out, line)
			}
		}
		return nil
	})
}

// endsInSeparator reports whether another rule may follow a file's text.
func endsInSeparator(file weft.RuleFile) bool {
	file.Text += "\nCONSTRUCT {} WHERE {}"
	return weft.CheckRules(file) == nil
}

// inferenceFlags are those of a query that have to do with rules.
type inferenceFlags struct {
	rules      []string
	noInferred bool
}

func (f *inferenceFlags) addInferenceFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.rules, "rules", nil, "infer with the rules `R`, which is rdfs, owl-rl or a file, for this query alone (repeatable)")
	f.addNoInferredFlag(cmd)
}

func (f *inferenceFlags) addNoInferredFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.noInferred, "no-inferred", false, "hide the statements that rules infer")
}

func (f *inferenceFlags) withInference(opts []weft.QueryOption) []weft.QueryOption {
	if f.noInferred {
		return append(opts, weft.NoInferred())
	}
	return opts
}

// openWithRules opens a database, and applies the rules of the flags. A folder stays as it is: they go to a
// temporary copy. The caller calls done instead of closing the database.
func (f *inferenceFlags) openWithRules(ctx context.Context, d *database, opts weft.Options) (db *weft.DB, done func(), err error) {
	files, err := readRules(f.rules)
	if err != nil {
		return nil, nil, err
	}
	if db, err = d.open(ctx, opts); err != nil {
		return nil, nil, err
	}
	var temporary string
	done = func() {
		if db != nil {
			_ = db.Close()
		}
		_ = os.RemoveAll(temporary)
	}
	if len(files) > 0 && d.dir != "" {
		if temporary, err = os.MkdirTemp(d.tempDir, "weft-rules-"); err == nil {
			err = errors.Join(db.Backup(ctx, temporary), db.Close())
		}
		if copied := *d; err == nil {
			copied.dir, opts.ReadOnly = temporary, false
			db, err = copied.open(ctx, opts)
		}
	}
	if len(files) > 0 && err == nil {
		if _, err = db.SetRules(ctx, nil, files...); err == nil {
			warnOfInconsistency(ctx, db)
		}
	}
	if err != nil {
		done()
		return nil, nil, err
	}
	return db, done, nil
}
