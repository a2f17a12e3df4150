package main

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestTrial(t *testing.T) {
	if testing.Short() {
		t.Skip("starting a cluster is not short")
	}
	trial := startWeft(t, "trial", "--port", "0", examples)
	var nodes []string
	for lines := bufio.NewScanner(trial.stderr); lines.Scan() && !strings.HasPrefix(lines.Text(), "Other commands"); {
		if _, root, found := strings.Cut(lines.Text(), ", at "); found {
			nodes = append(nodes, root)
		}
	}
	if len(nodes) != 3 {
		t.Fatalf("the nodes are %q", nodes)
	}
	post := func(root, name, value string) string {
		response, err := http.PostForm(root+"/sparql?format=csv", url.Values{name: {"PREFIX : <http://example.org/space/> " + value}})
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return strings.TrimSpace(string(text))
	}
	if got := post(nodes[1], "update", "INSERT DATA { :Nereid :orbits :Neptune }") + post(nodes[2], "query", "ASK { :Nereid :orbits/:orbits :Sun }"); got != "true" {
		t.Errorf("got %q", got)
	}
	trial.interrupt(t)
	if stderr, code := trial.finish(); stderr != "" || code != 0 {
		t.Errorf("got %d, %q", code, stderr)
	}
}
