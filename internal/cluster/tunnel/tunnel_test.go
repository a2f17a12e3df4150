package tunnel

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

func TestTunnel(t *testing.T) {
	const size = 5 << 20 // more than one message may hold
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	var refusing atomic.Bool
	server, ended := grpc.NewServer(), make(chan bool, 3)
	listener := Listen(server, func() (func(), error) {
		if refusing.Load() {
			return nil, errors.New("not now")
		}
		return func() { ended <- true }, nil
	})
	go func() { _ = server.Serve(socket) }()
	defer server.Stop()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.CopyN(conn, conn, size)
			conn.Close()
		}
	}()
	client, err := grpc.NewClient(socket.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(err)
	defer client.Close()

	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	conn, err := Dial(ctx, client)
	must(err)
	sent := make([]byte, size)
	rand.Read(sent)
	go func() { _, _ = conn.Write(sent) }()
	echo, err := io.ReadAll(conn)
	if must(err); !bytes.Equal(echo, sent) {
		t.Error("other bytes came back")
	}
	if len(ended) > 0 {
		t.Error("the connection counts as ended before its caller has hung up")
	}
	hangUp()
	<-ended

	refusing.Store(true)
	if _, err := Dial(t.Context(), client); err == nil || !strings.Contains(err.Error(), "not now") {
		t.Errorf("got %v", err)
	}
	refusing.Store(false)
	listener.Close()
	if _, err := Dial(t.Context(), client); err == nil {
		t.Error("a closed listener took a connection")
	}
}
