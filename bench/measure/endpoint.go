package measure

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Endpoint is a SPARQL endpoint and its name in reports.
type Endpoint struct {
	Name string
	URL  *url.URL // may have parameters, such as default-graph-uri
}

// Reconnects says whether each request gets a connection of its own, which the URL asks for by ending in #reconnect.
func (e Endpoint) Reconnects() bool { return e.URL.Fragment == "reconnect" }

// ParseEndpoint reads "name=URL".
func ParseEndpoint(s string) (Endpoint, error) {
	name, address, _ := strings.Cut(s, "=")
	u, err := url.Parse(address)
	if err != nil || name == "" || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return Endpoint{}, fmt.Errorf("%q is not an endpoint: write name=http://host:port/path", s)
	}
	return Endpoint{name, u}, nil
}

// ParseEndpoints reads several, whose names must differ.
func ParseEndpoints(addresses []string) ([]Endpoint, error) {
	var endpoints []Endpoint
	for _, address := range addresses {
		e, err := ParseEndpoint(address)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(endpoints, func(other Endpoint) bool { return other.Name == e.Name }) {
			return nil, fmt.Errorf("two endpoints are named %q", e.Name)
		}
		endpoints = append(endpoints, e)
	}
	return endpoints, nil
}
