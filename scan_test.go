package weft

import (
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

func typed(text, name string) rdf.Term { return rdf.Literal(text, rdf.NamespaceXSD+name) }

func scanTerm(term rdf.Term, dest any) error {
	key := termkey.Of(term)
	rows := &Rows{block: &block{1, []string{key}, []termkey.Span{{End: len(key)}}}}
	rows.head.Vars = []string{"v"}
	return rows.Scan(dest)
}

type kilometres uint16

func TestScan(t *testing.T) {
	for _, c := range []struct {
		term rdf.Term
		dest any
		want string // the value as fmt prints it
	}{
		{rdf.LangString("chat", "fr"), new(rdf.Term), `"chat"@fr`},
		{rdf.Term{}, new(rdf.Term), ""},
		{rdf.IRI("x:a"), new(string), "x:a"},
		{typed("01", "integer"), new(string), "01"},
		{rdf.String("ab"), new([]byte), "[97 98]"},
		{typed("1", "boolean"), new(bool), "true"},
		{typed("-128", "long"), new(int8), "-128"},
		{typed("+7.00", "decimal"), new(int), "7"},
		{typed("-9223372036854775808", "integer"), new(int64), "-9223372036854775808"},
		{typed("18446744073709551615", "integer"), new(uint64), "18446744073709551615"},
		{typed("6371", "integer"), new(kilometres), "6371"},
		{typed("1.50", "decimal"), new(float64), "1.5"},
		{typed("-INF", "double"), new(float32), "-Inf"},
		{typed("123456789012345678901234567890", "integer"), new(big.Int), "123456789012345678901234567890"},
		{typed("0.10", "decimal"), new(big.Rat), "1/10"},
		{typed("1969-12-31T23:59:59.25-05:30", "dateTime"), new(time.Time), "1969-12-31 23:59:59.25 -0530 -0530"},
		{typed("12020-02-29", "date"), new(time.Time), "12020-02-29 00:00:00 +0000 UTC"},
		{typed("-P1DT0.5S", "duration"), new(time.Duration), "-24h0m0.5s"},
		{rdf.String("127.0.0.1"), new(netip.Addr), "127.0.0.1"},
		{typed("5", "integer"), new(*big.Int), "5"},
		{rdf.Term{}, new(new(3)), "<nil>"},
	} {
		err := scanTerm(c.term, c.dest)
		got := fmt.Sprint(reflect.ValueOf(c.dest).Elem())
		if stringer, ok := c.dest.(fmt.Stringer); ok {
			got = stringer.String()
		}
		if err != nil || got != c.want {
			t.Errorf("%v into %T: got %s, %v, want %s", c.term, c.dest, got, err, c.want)
		}
	}
}

func TestScanErrors(t *testing.T) {
	for _, c := range []struct {
		term rdf.Term
		dest any
		want string
	}{
		{rdf.Term{}, new(string), "scan ?v into *string: it is unbound"},
		{rdf.String("7"), new(int), `scan ?v into *int: "7": wrong kind of value`},
		{typed("7e0", "double"), new(int), "wrong kind"},
		{typed("12:00:00", "time"), new(time.Time), "wrong kind"},
		{rdf.TripleTerm(rdf.IRI("x:s"), rdf.IRI("x:p"), rdf.IRI("x:o")), new(string), "wrong kind"},
		{typed("seven", "integer"), new(int), "not valid"},
		{typed("7.5", "decimal"), new(big.Int), "not a whole number"},
		{typed("128", "integer"), new(int8), "out of range"},
		{typed("-1", "integer"), new(uint), "out of range"},
		{typed("9223372036854775808", "integer"), new(*int64), "out of range"},
		{typed("1e39", "double"), new(float32), "out of range"},
		{typed(strings.Repeat("9", 400), "integer"), new(float64), "out of range"},
		{typed("999999999999-01-01", "date"), new(time.Time), "out of range"},
		{typed("P200000D", "duration"), new(time.Duration), "out of range"},
		{typed("P1M", "duration"), new(time.Duration), "no fixed length"},
		{rdf.String("x"), "x", "not a pointer"},
		{rdf.String("x"), (*string)(nil), "not a pointer"},
		{rdf.String("x"), new(struct{}), "not supported"},
	} {
		wantError(t, scanTerm(c.term, c.dest), c.want)
	}
}

func TestTermOf(t *testing.T) {
	for _, c := range []struct {
		value any
		want  rdf.Term
	}{
		{"x:a", rdf.String("x:a")},
		{&url.URL{Scheme: "https", Host: "example.org", Path: "/a b"}, rdf.IRI("https://example.org/a%20b")},
		{true, typed("true", "boolean")},
		{kilometres(5), typed("5", "integer")},
		{big.NewInt(-5), typed("-5", "integer")},
		{big.NewRat(-1, 8), typed("-0.125", "decimal")},
		{1500.0, typed("1.5E3", "double")},
		{float32(0.1), typed("1.0E-1", "float")},
		{math.Inf(1), typed("INF", "double")},
		{time.Date(1969, 7, 20, 20, 17, 40, 5e8, time.UTC), typed("1969-07-20T20:17:40.5Z", "dateTime")},
		{time.Date(2020, 1, 1, 0, 0, 0, 0, time.FixedZone("", -3600)), typed("2020-01-01T00:00:00-01:00", "dateTime")},
		{time.Date(1800, 1, 1, 0, 0, 30, 0, time.FixedZone("", 30)), typed("1800-01-01T00:00:00Z", "dateTime")},
		{90 * time.Minute, typed("PT1H30M", "dayTimeDuration")},
	} {
		if got, err := TermOf(c.value); err != nil || got != c.want {
			t.Errorf("%v: got %v, %v, want %v", c.value, got, err, c.want)
		}
	}
	for _, value := range []any{nil, (*big.Int)(nil), rdf.Term{}, rdf.IRI("relative"), rdf.LangString("x", "e n"), "\xff", big.NewRat(1, 3), []int{1}} {
		if got, err := TermOf(value); err == nil {
			t.Errorf("%#v became %v", value, got)
		}
	}
}
