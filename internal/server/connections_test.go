package server_test

import (
	"io"
	"testing"

	"github.com/weft/weft/internal/server"
	"github.com/weft/weft/internal/server/servertest"
)

func TestSilentConnectionsMakeRoom(t *testing.T) {
	s := servertest.Start(t, servertest.Config{Options: server.Options{MaxConnections: 3}, Data: servertest.Numbers(3000)})
	busy := s.Dial(rawGet(get(servertest.Endless), "HTTP/1.1"))
	_, err := busy.Read(make([]byte, 1))
	s.Check(err)
	oldest := s.Dial("")
	s.Dial("")
	s.Get("/health").Want(200)
	if text, _ := io.ReadAll(oldest); len(text) > 0 {
		t.Errorf("the oldest connection got %q", text)
	}
	s.Get("/bigdata/status").Want(200, `"running-query-count">1<`)
	busy.Close()
}
