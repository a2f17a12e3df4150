package exchange

import (
	"encoding/json"
	"errors"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"

	"github.com/weft/weft/internal/store"
)

// A stream's frames are some bytes and then their kind. It starts with a heading, and from the coordinator then the
// shipment. A long message is cut into frames, since gRPC limits their size.
const (
	partFrame    byte = iota // what goes on in the next
	messageFrame             // for package exec
	headingFrame             // JSON
	failureFrame             // JSON, to the coordinator

	frameBytes  = 1 << 20
	codecName   = "weft-frames"
	serviceName = "weft.Exchange"
)

var (
	streamDesc = grpc.StreamDesc{StreamName: "Run", ServerStreams: true, ClientStreams: true}

	errFrame = errors.New("a frame is malformed or out of place")
)

// heading says which run a stream is of, and who opens it. Only the coordinator's has the rest.
type heading struct {
	Run     string
	From    int
	Names   []string      `json:",omitempty"`
	Newest  int64         `json:",omitempty"`
	Version store.Version `json:",omitzero"`
}

type frame struct {
	data []byte
	kind byte
}

type codec struct{}

func init() { encoding.RegisterCodecV2(codec{}) }

func (codec) Name() string { return codecName }

func (codec) Marshal(v any) (mem.BufferSlice, error) {
	f := v.(*frame)
	return mem.BufferSlice{mem.SliceBuffer(f.data), mem.SliceBuffer{f.kind}}, nil
}

func (codec) Unmarshal(data mem.BufferSlice, v any) error {
	all := data.Materialize()
	if len(all) == 0 {
		return errFrame
	}
	*v.(*frame) = frame{all[:len(all)-1], all[len(all)-1]}
	return nil
}

// Register has a server take the calls of other nodes.
func (s *Service) Register(server grpc.ServiceRegistrar) {
	desc := streamDesc
	desc.Handler = func(_ any, stream grpc.ServerStream) error { return s.accept(stream) }
	server.RegisterService(&grpc.ServiceDesc{ServiceName: serviceName, HandlerType: (*any)(nil), Streams: []grpc.StreamDesc{desc}, Methods: []grpc.MethodDesc{releaseDesc}}, s)
}

// link is either end of a stream. Any goroutine may write, and one reads.
type link struct {
	mu     sync.Mutex
	stream interface {
		SendMsg(m any) error
		RecvMsg(m any) error
	}
}

func (l *link) write(kind byte, data []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.writeLocked(kind, data)
}

func (l *link) writeLocked(kind byte, data []byte) error {
	for ; len(data) > frameBytes; data = data[frameBytes:] {
		if err := l.stream.SendMsg(&frame{data[:frameBytes], partFrame}); err != nil {
			return err
		}
	}
	return l.stream.SendMsg(&frame{data, kind})
}

func (l *link) read() (whole frame, err error) {
	for {
		var f frame
		if err := l.stream.RecvMsg(&f); err != nil {
			return f, err
		}
		if whole.data != nil {
			f.data = append(whole.data, f.data...)
		}
		if whole = f; f.kind != partFrame {
			return whole, nil
		}
	}
}

func (l *link) readKind(kind byte) ([]byte, error) {
	f, err := l.read()
	if err == nil && f.kind != kind {
		err = errFrame
	}
	return f.data, err
}

func marshal(v any) []byte {
	data, _ := json.Marshal(v) // only numbers and strings
	return data
}
