package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/syntax/text"
)

// shell is a session: a database, and what earlier statements have set.
type shell struct {
	database
	dialectFlags
	inferenceFlags
	readOnly bool

	db       *weft.DB
	format   format
	mode     string
	prefixes map[string]string
}

func shellCommand() *cobra.Command {
	s := shell{mode: runMode}
	cmd := &cobra.Command{
		Use:   "shell (--db DIR | --data FILE...) [flags]",
		Short: "Type queries and updates, or run a script of them from standard input",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return s.start(cmd.Context()) },
	}
	s.addFlags(cmd)
	s.addDialectFlags(cmd)
	s.addNoInferredFlag(cmd)
	cmd.Flags().BoolVar(&s.readOnly, "read-only", false, "refuse updates and take no lock, so as to work beside a server")
	cmd.Flags().Var(&s.format, "format", "the format of results, as for query")
	return cmd
}

func (s *shell) start(ctx context.Context) (err error) {
	s.db, err = s.open(ctx, s.inDialect(weft.Options{ReadOnly: s.readOnly, MustExist: true, AllowAnyService: true, AllowAnyLoad: true}))
	if errors.Is(err, weft.ErrLocked) {
		return fmt.Errorf("%w: give --read-only to query it meanwhile", err)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.db.Close()) }()
	s.prefixes = s.db.Prefixes()
	if isTerminal(os.Stdin) && isTerminal(os.Stdout) {
		err = s.converse(ctx)
	} else {
		err = s.runStdin(ctx)
	}
	if errors.Is(err, errQuit) {
		err = nil
	}
	if err == nil && !s.readOnly {
		settle(ctx, s.db)
	}
	return err
}

func (s *shell) runStdin(ctx context.Context) error {
	script, err := readSPARQL(ctx, "-", "")
	if err != nil {
		return err
	}
	if len(script.text) > sparql.MaxSize {
		return fmt.Errorf("the script is longer than %d bytes", sparql.MaxSize)
	}
	return script.locate(s.runScript(ctx, script.text))
}

// runScript runs statements until one fails. A syntax error has its place in the whole script.
func (s *shell) runScript(ctx context.Context, script string) error {
	for rest := script; rest != ""; {
		offset := len(script) - len(rest)
		var statement sparql.Statement
		statement, rest = sparql.CutStatement(rest)
		err := s.runStatement(ctx, statement)
		if fault, ok := errors.AsType[*weft.SyntaxError](err); ok && fault.File == "" && fault.Line > 0 {
			line, column := text.Position(script, offset)
			if fault.Line == 1 {
				fault.Column += column - 1
			}
			fault.Line += line - 1
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *shell) runStatement(ctx context.Context, statement sparql.Statement) (err error) {
	declared := sparql.Options{Base: s.base, Prefixes: s.prefixes}
	request := sparqlText{text: statement.Text, base: s.base, prefixes: s.prefixes}
	// Declarations outlast a statement that fails, since the next attempt will want them.
	if parsed, err := sparql.Parse(statement.Declarations+"\nASK {}", declared); err == nil {
		s.base, s.prefixes = parsed.Base, parsed.Prefixes
	}
	switch statement.Kind {
	case sparql.CommandStatement:
		return s.runCommand(ctx, statement.Text)
	case sparql.QueryStatement:
		return s.query(ctx, request)
	case sparql.UpdateStatement:
		if err := s.checkWritable(); err != nil {
			return err
		}
		return s.runUpdate(ctx, s.db, request)
	default:
		_, err = sparql.ParseUpdate(statement.Text, declared)
		return err
	}
}

func (s *shell) checkWritable() error {
	switch {
	case s.readOnly:
		return weft.ErrReadOnly
	case s.mode != runMode:
		return fmt.Errorf("only queries have a plan: type .mode %s to change data", runMode)
	}
	return nil
}

func (s *shell) query(ctx context.Context, query sparqlText) error {
	start := time.Now()
	how := queryFlags{inferenceFlags: s.inferenceFlags, format: s.format, explain: s.mode == explainMode, analyze: s.mode == analyzeMode}
	err := toStdout(func(out io.Writer) error { return how.answer(ctx, s.db, query, out) })
	if err == nil && isTerminal(os.Stdin) {
		fmt.Fprintln(os.Stderr, "Took", time.Since(start).Round(10*time.Microsecond))
	}
	return err
}
