package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// alternatives are the flags that take one another's place.
var alternatives = map[string]string{"db": "data", "data": "db", "token": "token-file", "token-file": "token"}

// readEnvironment sets the flags that the command line left out.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "WEFT_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		values := []string{os.Getenv(name)}
		if flag.Changed || flags.Changed(alternatives[flag.Name]) || values[0] == "" {
			return
		}
		if _, repeatable := flag.Value.(pflag.SliceValue); repeatable {
			values = strings.Split(values[0], ",")
		}
		for _, value := range values {
			if fault := flag.Value.Set(strings.TrimSpace(value)); fault != nil && err == nil {
				err = fmt.Errorf("%s: %w", name, fault)
			}
		}
	})
	return err
}
