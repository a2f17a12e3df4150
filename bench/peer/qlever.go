package peer

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// QLever is the programs qlever-index and qlever-server. It serves with its result cache off.
type QLever struct {
	Config
	Programs     string // their folder, or empty for the PATH
	Vocabulary   string // the type to build
	Memory       int64  // in bytes
	HashGrouping bool
	Updates      bool // the URL then has the access token
}

const (
	qleverIndex = "index"
	// qleverSettings keeps a load's batches of terms within the memory that it is given.
	qleverSettings = `{"num-triples-per-batch": 2000000}`
)

// Load implements Peer.
func (q QLever) Load(ctx context.Context, file string) (stats LoadStats, err error) {
	if err := os.MkdirAll(q.Dir, 0o777); err != nil {
		return stats, err
	}
	settings := filepath.Join(q.Dir, "settings.json")
	if err := os.WriteFile(settings, []byte(qleverSettings), 0o666); err != nil {
		return stats, err
	}
	start := time.Now()
	out, err := exec.CommandContext(ctx, filepath.Join(q.Programs, "qlever-index"), "--index-basename", filepath.Join(q.Dir, qleverIndex),
		"--kg-input-file", file, "--file-format", strings.ToLower(strings.TrimPrefix(filepath.Ext(file), ".")), "--parallel-parsing", "true",
		"--settings-file", settings, "--vocabulary-type", q.Vocabulary, "--stxxl-memory", fmt.Sprint(q.Memory, "B"),
		"--no-resource-usage-log").CombinedOutput()
	if err != nil {
		return stats, fmt.Errorf("qlever-index: %w\n%s", err, out)
	}
	stats.Elapsed = time.Since(start)
	data, err := os.ReadFile(filepath.Join(q.Dir, qleverIndex+".meta-data.json"))
	if err != nil {
		return stats, err
	}
	var metadata struct {
		Triples struct{ Normal int64 } `json:"num-triples"`
	}
	if err := json.Unmarshal(data, &metadata); err != nil {
		return stats, err
	}
	stats.Triples = metadata.Triples.Normal
	stats.Bytes, err = diskUsage(q.Dir)
	return stats, err
}

// Serve implements Peer.
func (q QLever) Serve(ctx context.Context, ready func(url string)) error {
	token := rand.Text()
	s, err := startServer(ctx, "", "The server is ready", filepath.Join(q.Programs, "qlever-server"),
		"--index-basename", filepath.Join(q.Dir, qleverIndex), "--port", fmt.Sprint(q.Listen.Port()), "--access-token", token,
		"--memory-max-size", fmt.Sprint(q.Memory, "B"), "--num-simultaneous-queries", "8",
		"--default-query-timeout", fmt.Sprint(q.Timeout.Milliseconds(), "ms"), "--no-metrics-log", "--no-resource-usage-log")
	if err != nil {
		return err
	}
	address := fmt.Sprintf("http://%s/sparql", q.Listen)
	if err := errors.Join(s.accepting(q.Listen), q.confined(), q.configure(ctx, address, token)); err != nil {
		return errors.Join(err, s.stop())
	}
	if q.Updates {
		address += "?access-token=" + token
	}
	// On a kept connection, QLever's replies wait tens of milliseconds for a delayed acknowledgement.
	ready(address + "#reconnect")
	return s.wait()
}

// confined fails if the server has taken its port on every address. QLever has no setting for that.
func (q QLever) confined() error {
	other := netip.AddrPortFrom(q.Listen.Addr().Next(), q.Listen.Port())
	if _, err := Loopback(other.String()); err != nil {
		return fmt.Errorf("qlever-server must listen on %s alone, so change the address in its source: %w", q.Listen.Addr(), err)
	}
	return nil
}

// configure sets the parameters that have no flags, and stops the log of each query.
func (q QLever) configure(ctx context.Context, address, token string) error {
	parameters := url.Values{
		"access-token": {token}, "disable-caching": {"true"}, "group-by-hash-map-enabled": {strconv.FormatBool(q.HashGrouping)},
		"websocket-updates-enabled": {"false"}, "log-level": {"WARN"},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"?"+parameters.Encode(), nil)
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var set map[string]string
	if err := json.NewDecoder(response.Body).Decode(&set); err != nil || set["disable-caching"] != "true" {
		return errors.Join(fmt.Errorf("qlever-server did not turn its cache off: %s", response.Status), err)
	}
	return nil
}
