// Package tunnel carries connections between nodes inside gRPC streams, so that what speaks HTTP shares the nodes'
// one port, their authentication and their detection of failures.
//
// Dial returns only once the far end has taken the connection, and before any byte is sent. So when it fails,
// nothing has happened there.
package tunnel

import (
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

const (
	serviceName = "weft.Tunnel"
	takenKey    = "weft-taken"
	pieceBytes  = 256 << 10
)

var description = grpc.StreamDesc{StreamName: "Open", ClientStreams: true, ServerStreams: true}

// endOfBytes is the only message that is empty.
var endOfBytes = new(wrapperspb.BytesValue)

// Dial opens a connection to a node's [Listener]. It ends with the context.
func Dial(ctx context.Context, to grpc.ClientConnInterface) (io.ReadWriter, error) {
	stream, err := to.NewStream(ctx, &description, "/"+serviceName+"/"+description.StreamName)
	if err != nil {
		return nil, err
	}
	if header, _ := stream.Header(); len(header[takenKey]) == 0 {
		return nil, fmt.Errorf("the connection was not taken: %w", stream.RecvMsg(new(wrapperspb.BytesValue)))
	}
	return &byteStream{messages: stream}, nil
}

// Listener hands out the connections that other nodes dial.
type Listener struct {
	admit   func() (done func(), err error)
	arrived chan net.Conn
	closed  chan struct{}
	close   sync.Once
}

// Listen adds the service to a server. Admit may refuse each connection, or is told when its caller has hung up.
func Listen(server *grpc.Server, admit func() (done func(), err error)) *Listener {
	l := &Listener{admit: admit, arrived: make(chan net.Conn), closed: make(chan struct{})}
	open := description
	open.Handler = func(_ any, stream grpc.ServerStream) error { return l.serve(stream) }
	server.RegisterService(&grpc.ServiceDesc{ServiceName: serviceName, Streams: []grpc.StreamDesc{open}}, nil)
	return l
}

func (l *Listener) serve(stream grpc.ServerStream) error {
	done, err := l.admit()
	if err != nil {
		return status.Error(codes.Unavailable, err.Error())
	}
	defer done()
	// A pipe adds the deadlines that a stream lacks.
	near, far := net.Pipe()
	defer near.Close()
	defer context.AfterFunc(stream.Context(), func() { near.Close() })()
	select {
	case l.arrived <- far:
	case <-l.closed:
		return status.Error(codes.Unavailable, "the node is stopping")
	case <-stream.Context().Done():
		return stream.Context().Err()
	}
	if err := stream.SendHeader(metadata.Pairs(takenKey, "yes")); err != nil {
		return err
	}
	bytes := &byteStream{messages: stream}
	go func() { _, _ = io.Copy(near, bytes) }() // It ends with the stream, which reports its own failure.
	if _, err := io.Copy(bytes, near); err != nil {
		return err
	}
	// What has been sent may still be on its way, and would be lost if this node left now.
	if err := stream.SendMsg(endOfBytes); err != nil {
		return err
	}
	<-stream.Context().Done()
	return nil
}

// Accept waits for the next connection.
func (l *Listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.arrived:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Close refuses further connections.
func (l *Listener) Close() error {
	l.close.Do(func() { close(l.closed) })
	return nil
}

// Addr returns a stand-in, since the listener has no socket.
func (*Listener) Addr() net.Addr { return &net.UnixAddr{Net: "grpc", Name: serviceName} }

// byteStream reads and writes bytes as messages. One goroutine may read while another writes.
type byteStream struct {
	messages interface {
		SendMsg(any) error
		RecvMsg(any) error
	}
	unread []byte
	ended  bool
}

func (s *byteStream) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		if s.ended {
			return 0, io.EOF
		}
		var piece wrapperspb.BytesValue
		if err := s.messages.RecvMsg(&piece); err != nil {
			return 0, err
		}
		s.unread, s.ended = piece.Value, len(piece.Value) == 0
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *byteStream) Write(p []byte) (n int, err error) {
	for piece := range slices.Chunk(p, pieceBytes) {
		if err := s.messages.SendMsg(wrapperspb.Bytes(piece)); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}
