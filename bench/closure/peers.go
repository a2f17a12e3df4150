package closure

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// memoryLimit is what each engine that has a limit may use.
const memoryLimit = 4 << 30

// Result is one engine's closure.
type Result struct {
	Fixpoint time.Duration
	// Sizes has the number of statements in each relation that the rules add to.
	Sizes map[string]int64
}

// DuckDB runs the workload's SQL. The time is without loading the tables.
func (w Workload) DuckDB(ctx context.Context, program, dir string) (result Result, err error) {
	tables, err := os.ReadDir(filepath.Join(dir, tablesDir))
	if err != nil {
		return result, err
	}
	script := fmt.Sprintf("SET memory_limit = '%dB'; SET max_temp_directory_size = '5GiB'; SET preserve_insertion_order = false;\n", memoryLimit)
	for _, table := range tables {
		columns := "s: 'INTEGER', o: 'INTEGER'"
		if strings.HasPrefix(table.Name(), "is") {
			columns = "s: 'INTEGER'"
		}
		script += fmt.Sprintf("CREATE TABLE %[1]s AS FROM read_csv('%[2]s/%[1]s', header = false, columns = {%[3]s});\n", table.Name(), tablesDir, columns)
	}
	script += "SELECT 'start', epoch_us(now());\n" + programText(w.program+".sql") + "SELECT 'end', epoch_us(now());\n"
	for _, relation := range w.inferred() {
		script += fmt.Sprintf("SELECT '%[1]s', count(*) FROM all_%[1]s;\n", relation)
	}
	cmd := exec.CommandContext(ctx, program, "-bail", "-csv", "-noheader")
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(script), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return result, fmt.Errorf("%s: %w", program, err)
	}
	result.Sizes = map[string]int64{}
	for _, line := range strings.Fields(string(out)) {
		name, number, _ := strings.Cut(line, ",")
		if result.Sizes[name], err = strconv.ParseInt(number, 10, 64); err != nil {
			return result, err
		}
	}
	result.Fixpoint = time.Duration(result.Sizes["end"]-result.Sizes["start"]) * time.Microsecond
	delete(result.Sizes, "start")
	delete(result.Sizes, "end")
	return result, nil
}

// Gringo grounds the workload's Datalog. The time includes reading the facts and printing the result, which it
// cannot be told to leave out.
func (w Workload) Gringo(ctx context.Context, program, dir string) (result Result, err error) {
	start, counts := time.Now(), map[string]*int64{}
	for _, relation := range w.inferred() {
		counts[relation] = new(int64)
	}
	err = ground(ctx, program, dir, programText(w.program+".lp"), func(relation, _ []byte) {
		if count := counts[string(relation)]; count != nil {
			*count++
		}
	})
	result = Result{time.Since(start), map[string]int64{}}
	for relation, count := range counts {
		result.Sizes[relation] = *count
	}
	return result, err
}

// ground passes each fact that gringo ends with to visit.
func ground(ctx context.Context, program, dir, rules string, visit func(relation, row []byte)) error {
	cmd := exec.CommandContext(ctx, program, "--text", factsFile, "-")
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(rules), os.Stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		relation, row, _ := bytes.Cut(bytes.TrimSuffix(lines.Bytes(), []byte(").")), []byte("("))
		visit(relation, row)
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return nil
}
