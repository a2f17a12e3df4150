package catalog

import (
	"fmt"
	"testing"
)

func TestParseAddress(t *testing.T) {
	for address, want := range map[string]string{
		"http://a:1":                   "[http://a:1] /weft/",
		"https://a:1,b:2,[::1]:3/x/y/": "[https://a:1 https://b:2 https://[::1]:3] /x/y/",
		"http://a:1/x,http://b:2/x":    "[http://a:1 http://b:2] /x/",
		"http://a:1/x,b:2/y":           "",
		"https://a:1,http://b:2":       "",
		"http://user:secret@a:1":       "",
		"http://a":                     "",
		"http://a:1,":                  "",
		"a:1":                          "",
		"":                             "",
	} {
		endpoints, prefix, err := ParseAddress(address)
		if got := fmt.Sprint(endpoints, " ", prefix); err == nil && got != want || err != nil && want != "" {
			t.Errorf("%q gave %s, %v, want %q", address, got, err, want)
		}
	}
}
