package wal

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/testkit"
	"github.com/weft/weft/internal/vfs/faulty"
)

const path = "log"

var payloads = []string{"one", strings.Repeat("\x00", 70), "12345678", strings.Repeat("last", 30)}

var must = testkit.Must

// written returns a log of the payloads, without the zeros that follow them.
func written(t testing.TB, closed bool) []byte {
	disk := faulty.New()
	w, err := Create(disk, path)
	must(t, err)
	for _, payload := range payloads {
		must(t, w.Append([]byte(payload)))
	}
	if closed {
		must(t, w.Close())
	}
	data, err := disk.ReadFile(path)
	must(t, err)
	return data[:min(int64(len(data)), w.end.offset+headerSize)]
}

func payloadsOf(c Contents) (all []string) {
	for _, frame := range c.Frames {
		if len(frame.Payload) > 0 {
			all = append(all, string(frame.Payload))
		}
	}
	return all
}

func TestTornTailIsDropped(t *testing.T) {
	data := written(t, false)
	whole, err := decode(path, data)
	must(t, err)
	last := int(whole.Frames[len(payloads)-1].Offset)
	for at := last; at < int(whole.end.offset); at++ {
		flipped := bytes.Clone(data)
		flipped[at] ^= 1
		for _, torn := range [][]byte{data[:at], flipped} {
			if c, err := decode(path, torn); err != nil || !slices.Equal(payloadsOf(c), payloads[:len(payloads)-1]) {
				t.Fatalf("torn at %d: %q, %v", at, payloadsOf(c), err)
			}
		}
	}
}

func TestDamageToAClosedLogIsNeverALostCommit(t *testing.T) {
	data := written(t, true)
	for at := range data {
		damaged := bytes.Clone(data)
		damaged[at] ^= 0x10
		c, err := decode(path, damaged)
		corrupt, isCorrupt := errors.AsType[*blob.CorruptError](err)
		switch {
		case at/8 == 1 && errors.Is(err, blob.ErrVersion):
		case isCorrupt && corrupt.Name == path && corrupt.Offset <= int64(at):
		case err != nil || !slices.Equal(payloadsOf(c), payloads): // Padding and the empty frame hold nothing.
			t.Fatalf("damage at %d: %q, %v", at, payloadsOf(c), err)
		}
	}
}

func TestFramesInAPayloadAreNotFrames(t *testing.T) {
	disk := faulty.New()
	w, err := Create(disk, path)
	must(t, err)
	must(t, w.Append([]byte("first")))
	own, err := disk.ReadFile(path)
	must(t, err)
	start := w.end.offset
	must(t, w.Append(own[:start]))
	data, err := disk.ReadFile(path)
	must(t, err)
	clear(data[start:][:headerSize])
	if c, err := decode(path, data); err != nil || len(c.Frames) != 1 {
		t.Errorf("got %d frames, %v", len(c.Frames), err)
	}
}

func TestFailedAppendIsTakenBack(t *testing.T) {
	for _, failing := range []string{"write", "sync", "write truncate", "sync truncate"} {
		disk := faulty.New()
		w, err := Create(disk, path)
		must(t, errors.Join(err, disk.SyncDir("."), w.Append([]byte("before"))))
		disk.Before(func(op, _ string) error {
			if strings.Contains(failing, op) {
				return errors.New("no space")
			}
			return nil
		})
		if w.Append(bytes.Repeat([]byte("lost"), 99)) == nil {
			t.Fatalf("%s failed, and Append did not", failing)
		}
		disk.Before(nil)
		must(t, w.Append([]byte("after")))
		c, err := Read(disk.Crash(rand.New(rand.NewPCG(1, 0)), 0), path)
		if err != nil || !slices.Equal(payloadsOf(c), []string{"before", "after"}) {
			t.Errorf("after a failed %s: %q, %v", failing, payloadsOf(c), err)
		}
	}
}

// What a writer finds in the log, it shows to readers, so a power cut must not take it back.
func TestResumeSyncsWhatItFound(t *testing.T) {
	r, disk := rand.New(rand.NewPCG(1, 0)), faulty.New()
	file, err := disk.Create(path)
	must(t, err)
	_, err = file.Write(written(t, false))
	must(t, errors.Join(err, disk.SyncDir(".")))
	found, err := Read(disk, path)
	must(t, err)
	_, err = Resume(disk, path, found)
	must(t, err)
	if c, err := Read(disk.Crash(r, 0), path); err != nil || !slices.Equal(payloadsOf(c), payloads) {
		t.Errorf("got %q, %v", payloadsOf(c), err)
	}
}

// overtaken misses a frame on its first read, as a reader that is quicker than the writer does.
type overtaken struct {
	*faulty.FS
	reads [][]byte
}

func (o *overtaken) ReadFile(string) (data []byte, _ error) {
	data, o.reads = o.reads[0], o.reads[1:]
	return data, nil
}

func TestReadLooksTwice(t *testing.T) {
	data := written(t, false)
	gapped := bytes.Clone(data)
	clear(gapped[headingSize:][:headerSize])
	if c, err := Read(&overtaken{reads: [][]byte{gapped, data}}, path); err != nil || !slices.Equal(payloadsOf(c), payloads) {
		t.Errorf("got %q, %v", payloadsOf(c), err)
	}
	if _, err := Read(&overtaken{reads: [][]byte{gapped, gapped}}, path); err == nil {
		t.Error("a lasting gap was not reported")
	}
}

// FuzzDecode checks that whatever is accepted is what writing those frames gives, but for padding.
func FuzzDecode(f *testing.F) {
	f.Add(written(f, true))
	f.Add(written(f, false))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := decode(path, data)
		if err != nil {
			return
		}
		for _, frame := range c.Frames {
			again := position{c.end.salt, frame.Offset}.appendFrame(nil, frame.Payload)
			if !bytes.HasPrefix(data[frame.Offset:], again[:headerSize+len(frame.Payload)]) {
				t.Errorf("the frame at %d is not as it would be written", frame.Offset)
			}
		}
	})
}
