package main

import (
	"regexp"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/syntax"
)

// addCompletions tells the scripts of "weft completion" what each command's flags and arguments take. It goes
// by the placeholders in the help, so a new flag or command needs nothing here.
func addCompletions(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		complete := completionOf(placeholder)
		if _, isFormat := flag.Value.(*format); isFormat {
			complete = cobra.FixedCompletions(formatNames(formatsOf(cmd)), cobra.ShellCompDirectiveNoFileComp)
		}
		// It fails only if the command has registered its own, which then stands.
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete)
	})
	if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil && !cmd.HasSubCommands() {
		arguments := regexp.MustCompile(`--\S+ \S+`).ReplaceAllString(cmd.Use, "")
		cmd.ValidArgsFunction = completionOf(regexp.MustCompile(`FILE|BACKUP`).FindString(arguments))
	}
}

func completionOf(placeholder string) cobra.CompletionFunc {
	switch placeholder {
	case "DIR", "BACKUP":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case "FILE", "F", "R":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	default:
		return cobra.NoFileCompletions
	}
}

func formatsOf(cmd *cobra.Command) (formats []weft.Format) {
	if cmd.Name() == "query" || cmd.Name() == "shell" {
		return resultFormats()
	}
	for _, f := range syntax.Formats() {
		formats = append(formats, weft.Format(f))
	}
	return formats
}

func resultFormats() []weft.Format {
	formats := slices.Concat(weft.Select.Formats(), weft.Construct.Formats())
	slices.Sort(formats)
	return slices.Compact(formats)
}

func formatNames(formats []weft.Format) (names []string) {
	for _, f := range formats {
		names = append(names, string(f))
	}
	return names
}
