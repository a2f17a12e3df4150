package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestServeReadsTheEnvironment(t *testing.T) {
	const token = "sixteen-letters-or-more"
	dir := t.TempDir()
	for name, content := range map[string]string{"token": "\uFEFF" + token + "\r\n", "prefixes": "\uFEFFPREFIX site: <x:>\r\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, value := range map[string]string{
		"DB": filepath.Join(dir, "db"), "LISTEN": "overridden", "LOG_FORMAT": "json", "MEMORY": "64MiB", "ALLOW_HOST": "a.example, b.example",
		"TOKEN_FILE": filepath.Join(dir, "token"), "PREFIXES": filepath.Join(dir, "prefixes"), "WIKIBASE": "http://site.example",
	} {
		t.Setenv("WEFT_"+name, value)
	}
	server := startWeft(t, "serve", "--listen", "127.0.0.1:0")
	var listening struct{ Endpoint string }
	if err := json.Unmarshal([]byte(firstLine(t, server.stderr)), &listening); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ method, path, body, token, want string }{
		{"GET", "/metrics", "", "", "token"},
		{"GET", "/metrics", "", token, "weft_query_memory_limit_bytes 6.7108864e+07"},
		{"POST", "/api/namespaces", `{"name":"other"}`, token, `"name":"other"`},
		{"GET", "/namespace/other/sparql?query=SELECT(wd:Q1+AS+?a)(site:b+AS+?b){}&format=csv", "", "", "http://site.example/entity/Q1,x:b"},
	} {
		request, err := http.NewRequestWithContext(t.Context(), c.method, strings.TrimSuffix(listening.Endpoint, "/sparql")+c.path, strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		request.Host = "b.example"
		request.Header.Set("Authorization", "Bearer "+c.token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if body, _ := io.ReadAll(response.Body); response.Body.Close() != nil || !strings.Contains(string(body), c.want) {
			t.Errorf("%s: got %s", c.path, body)
		}
	}
	server.interrupt(t)
	if stderr, code := server.finish(); stderr != "" || code != 0 {
		t.Errorf("got %d, %q", code, stderr)
	}
}
