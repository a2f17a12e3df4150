package text

import "io"

// flushSize is how much an [Output] gathers for one Write.
const flushSize = 64 << 10

// Output gathers a document for a writer, which appends to Bytes. After the first failure nothing more is written.
type Output struct {
	To    io.Writer
	Bytes []byte
	Err   error
}

// FlushIfFull is [Output.Flush] once enough has been gathered.
func (o *Output) FlushIfFull() error {
	if len(o.Bytes) < flushSize {
		return o.Err
	}
	return o.Flush()
}

// Flush writes what has been gathered, and returns the first failure.
func (o *Output) Flush() error {
	if o.Err == nil && len(o.Bytes) > 0 {
		_, o.Err = o.To.Write(o.Bytes)
	}
	o.Bytes = o.Bytes[:0]
	return o.Err
}
