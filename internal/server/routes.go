package server

import (
	"net/http"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"

	"github.com/weft/weft/internal/server/blazegraph"
	"github.com/weft/weft/internal/server/workbench"
)

// minCompressedBytes is the size below which a reply fits the first packets anyway.
const minCompressedBytes = 4 << 10

func (s *server) handler(legacy *blazegraph.API) (http.Handler, error) {
	routes := legacy.Routes()
	for _, root := range []string{"", "/namespace/{namespace}"} {
		routes[root+Path] = s.inNamespace(s.sparql)
		routes[root+Path+"/{$}"] = s.inNamespace(s.sparql)
		routes[root+"/store"] = s.inNamespace(s.graphStore)
		routes[root+"/store/{graph...}"] = s.inNamespace(s.graphStore)
	}
	s.addAPI(routes)
	routes["GET /health"], routes["GET /ready"] = alive, s.ready
	routes["GET /metrics"] = s.metrics.serve

	mux := http.NewServeMux()
	for pattern, handler := range routes {
		mux.Handle(pattern, s.site.Serve(handler))
	}
	page := s.withWriteDeadline(workbench.Handler())
	mux.Handle("GET /{$}", page)
	mux.Handle("GET /assets/", page)
	compress, err := gzhttp.NewWrapper(gzhttp.MinSize(minCompressedBytes), gzhttp.CompressionLevel(gzip.BestSpeed))
	if err != nil {
		return nil, err
	}
	return s.guard(compress(mux)), nil
}

func (s *server) withWriteDeadline(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.StallTimeout))
		next.ServeHTTP(w, r)
	})
}

// Header values that every reply shares.
var (
	noSniff      = []string{"nosniff"}
	varyByAccept = []string{"Accept"}
	varyByOrigin = []string{"Accept, Origin"}
)

// guard refuses foreign hosts, and lets the pages of allowed origins read.
func (s *server) guard(next http.Handler) http.Handler {
	policy, vary := &s.site.Policy, varyByAccept
	if len(policy.Origins) > 0 {
		vary = varyByOrigin
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		growStack(0)
		header := w.Header()
		header["X-Content-Type-Options"], header["Vary"] = noSniff, vary
		if err := policy.CheckHost(r); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		if origin := r.Header.Get("Origin"); policy.SharesWith(origin) {
			header.Set("Access-Control-Allow-Origin", origin)
			if r.Method == http.MethodOptions {
				header.Set("Access-Control-Allow-Headers", "Accept, Content-Type, X-Requested-With, "+blazegraph.TimeoutHeader)
				w.WriteHeader(http.StatusNoContent)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}
