package batch

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/termkey"
)

// The texts of each tag that are inline, and some that are not, parted by spaces.
var inlineCases = []struct {
	tag            termkey.Tag
	inline, stored string
}{
	{termkey.Boolean, "true false", "1 0 TRUE"},
	{termkey.Integer, "0 7 -7 36028797018963967 -36028797018963968",
		"- -0 +1 01 1.0 1. 1e3 x 36028797018963968 -36028797018963969 18446744073709551617"},
	{termkey.Byte, "127 -128", "128 -129"},
	{termkey.UnsignedInt, "0 4294967295", "-1 4294967296"},
	{termkey.PositiveInteger, "1", "0"},
	{termkey.NegativeInteger, "-1", "0"},
	{termkey.Decimal, "0 0.0 1.50 -0.05 12 0.000000000000000001",
		"-0.0 .5 5. 00.5 1.2.3 1,5 0.0000000000000000001 3602879701896396.8 1000000000000000000.0"},
	{termkey.Date, "2024-02-29 2024-01-01+00:00 0000-02-29 -0001-12-31Z 0099-01-01 12345-01-01+05:45 1970-01-01-14:00 700000000000-01-01",
		"2023-02-29 1900-02-29 2024-04-31 2024-13-01 2024-00-01 2024-01-00 -0000-01-01 02024-01-01 999-01-01 2024-1-1 " +
			"2024-01-01-00:00 2024-01-01+14:15 2024-01-01+01:01 2024-01-01+00:60 2024-01-01z 900000000000-01-01"},
	{termkey.GYear, "2024 0000 -0044 12345Z 2024-05:00", "24 02024 -0000 2024-05 2024-00:00 900000000000"},
	{termkey.GYearMonth, "2024-12 -0044-03Z 2024-05-05:00", "2024 2024-13 2024-00 2024-5 2024-05-05 2024-05:00"},
	{termkey.DateTime, "2024-01-01T00:00:00 1969-12-31T23:59:59.999Z 2024-01-01T00:30:00.10+14:00 -8000000-01-01T00:00:00",
		"2024-01-01T24:00:00 2024-01-01T00:00:60 2024-01-01T00:00 2024-01-01 2024-01-01T00:00:00. 2024-01-01T00:00:00.1234 " +
			"12000-01-01T00:00:00.000 700000000000-01-01T00:00:00"},
	{termkey.Double, "", "1 1.0"},
	{termkey.String, "", "1 true"},
	{termkey.DateTimeStamp, "", "2024-01-01T00:00:00Z"},
}

func TestInline(t *testing.T) {
	for _, c := range inlineCases {
		for _, text := range strings.Fields(c.inline) {
			key := termkey.Append(nil, c.tag, text)
			if id, ok := Inline(key); !ok || !id.IsInline() || !bytes.Equal(id.AppendKey(nil), key) {
				t.Errorf("%s %s: inline is %v, and it comes back as %q", c.tag.Datatype(), text, ok, id.AppendKey(nil))
			}
		}
		for _, text := range append(strings.Fields(c.stored), "", " 1") {
			if id, ok := Inline(termkey.Append(nil, c.tag, text)); ok {
				t.Errorf("%s %q is inline, as %x", c.tag.Datatype(), text, id)
			}
		}
	}
}

func TestInlineIDsComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	within := func(limit int64) int64 { return (r.Int64N(2*limit) - limit) >> r.IntN(56) }
	for range 20_000 {
		zone := []Zone{NoZone, UTC - 56 + Zone(r.IntN(113))}[r.IntN(2)]
		for _, id := range []ID{
			Number(Integer, within(NumberLimit)),
			Number(Decimal+Class(r.IntN(MaxScale+1)), within(NumberLimit)),
			Temporal(Date, zone, within(TickLimit)),
			Temporal(DateTime+Class(r.IntN(MaxFraction+1)), zone, within(TickLimit)),
		} {
			if got, ok := Inline(id.AppendKey(nil)); !ok || got != id {
				t.Fatalf("%x is %q, which is %x", id, id.AppendKey(nil), got)
			}
		}
	}
}

func TestInlineTimesCountFromTheEpoch(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	for range 5000 {
		millis, quarters := r.Int64N(1e14)-5e13, r.IntN(113)-56
		text := time.UnixMilli(millis).In(time.FixedZone("", quarters*15*60)).Format("2006-01-02T15:04:05.000Z07:00")
		if got, _ := Inline(termkey.Append(nil, termkey.DateTime, text)); got != Temporal(DateTime+3, UTC+Zone(quarters), millis) {
			t.Fatalf("%s is %x", text, got)
		}
	}
}

func FuzzInline(f *testing.F) {
	for _, c := range inlineCases {
		for _, text := range strings.Fields(c.inline + " " + c.stored) {
			f.Add(termkey.Append(nil, c.tag, text))
		}
	}
	f.Fuzz(func(t *testing.T, key []byte) {
		if id, ok := Inline(key); ok && (!id.IsInline() || !bytes.Equal(id.AppendKey(nil), key)) {
			t.Fatalf("%q comes back as %q", key, id.AppendKey(nil))
		}
	})
}
