// Package peer connects the nodes of a cluster to each other with gRPC, and tells which of them answer.
package peer

import (
	"context"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
)

// maxMessageBytes bounds a message between nodes.
const maxMessageBytes = 64 << 20

// Fixed windows keep a fast link full from the first message on.
const (
	streamWindow     = 4 << 20
	connectionWindow = 32 << 20
	bufferBytes      = 256 << 10
)

// Transport is what both ends of the connections between nodes are made with.
type Transport struct {
	Credentials credentials.TransportCredentials
	// Patience is how long a node may be silent before it counts as lost.
	Patience time.Duration
	// From, if set, is the address of this machine to call from, so that traffic stays on the network for nodes.
	From net.IP
}

// Server is a node's gRPC server.
type Server struct {
	*grpc.Server
	heartbeats *health.Server
	instance   string
}

// SetFit tells the others, in its answers to their heartbeats, whether the node can do its share of their work.
func (s *Server) SetFit(fit bool) {
	status := grpc_health_v1.HealthCheckResponse_NOT_SERVING
	if fit {
		status = grpc_health_v1.HealthCheckResponse_SERVING
	}
	// A heartbeat asks for the instance, so a new process at an old address does not pass for the old one.
	s.heartbeats.SetServingStatus(s.instance, status)
}

// NewServer returns the server of the node with an instance name. It answers heartbeats already.
func (t Transport) NewServer(instance string) *Server {
	server := grpc.NewServer(
		grpc.Creds(t.Credentials), grpc.ConnectionTimeout(t.Patience), grpc.MaxRecvMsgSize(maxMessageBytes),
		grpc.StaticStreamWindowSize(streamWindow), grpc.StaticConnWindowSize(connectionWindow),
		grpc.ReadBufferSize(bufferBytes), grpc.WriteBufferSize(bufferBytes),
		// This ends the streams of a caller that has gone silent.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: t.Patience / 2, Timeout: t.Patience}),
	)
	s := &Server{server, health.NewServer(), instance}
	s.SetFit(true)
	grpc_health_v1.RegisterHealthServer(server, s.heartbeats)
	return s
}

// quickReconnection replaces gRPC's waits of up to two minutes, which would prolong every outage.
func quickReconnection(patience time.Duration) grpc.DialOption {
	return grpc.WithConnectParams(grpc.ConnectParams{
		Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
		MinConnectTimeout: patience,
	})
}

func (t Transport) dial(address string) (*grpc.ClientConn, error) {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: t.From}}
	return grpc.NewClient("passthrough:///"+address,
		grpc.WithContextDialer(func(ctx context.Context, to string) (net.Conn, error) { return dialer.DialContext(ctx, "tcp", to) }),
		grpc.WithTransportCredentials(t.Credentials), quickReconnection(t.Patience),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes)),
		grpc.WithStaticStreamWindowSize(streamWindow), grpc.WithStaticConnWindowSize(connectionWindow),
		grpc.WithReadBufferSize(bufferBytes), grpc.WithWriteBufferSize(bufferBytes),
	)
}
