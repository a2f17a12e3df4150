package store

import (
	"github.com/weft/weft/internal/blob"
)

// medium is where a database is kept. Every write that must survive a crash goes through it.
type medium interface {
	blob.FS
	// createLog makes an empty log, which Remove can remove.
	createLog(name string) (commitLog, error)
	// publish replaces the manifest, which goes with a snapshot, in one step. Once it returns nil, the manifest and every file that was
	// closed before are durable. After an error, either manifest may be in place.
	publish(m *manifest, snap *Snapshot) error
	// scratch returns a place for temporary files.
	scratch() blob.FS
	// close lets another process write.
	close() error
}

// commitLog takes records. Append makes them durable, or fails and leaves the log as it was. It is given the
// snapshot that they lead to, unless the log has yet to be published.
type commitLog interface {
	Append(records []byte, last *Snapshot) error
	Close() error
}

// inMemory is the medium of a database that ends with the process.
type inMemory struct{ blob.FS }

func (inMemory) createLog(string) (commitLog, error) { return noLog{}, nil }
func (inMemory) publish(*manifest, *Snapshot) error  { return nil }
func (inMemory) scratch() blob.FS                    { return blob.Memory() }
func (inMemory) close() error                        { return nil }

type noLog struct{}

func (noLog) Append([]byte, *Snapshot) error { return nil }
func (noLog) Close() error                   { return nil }
