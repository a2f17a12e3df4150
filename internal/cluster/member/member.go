// Package member keeps the list of a cluster's nodes in etcd. Each has a key under a lease of its own, so the list
// loses a node that crashes, hangs or is cut off, and has it again when the node is back.
package member

import (
	"context"
	"encoding/json"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// The prefixes of the keys. Reports are apart from members because every node watches those.
const (
	membersKey = "members/"
	reportsKey = "status/"
)

// formatVersion is that of the records, and of what nodes say to each other.
const formatVersion = 1

// Member is a node of the cluster.
type Member struct {
	// Name stays the same over restarts, so that a node is given the partitions that it has cached.
	Name string `json:"name"`
	// Instance is new in each process.
	Instance string `json:"instance"`
	// Host is the name of the machine.
	Host string `json:"host"`
	// Peer is the address that other nodes call, and URL the one that clients do.
	Peer    string `json:"peer"`
	URL     string `json:"url"`
	Threads int    `json:"threads"`
	// Draining says that the node is about to stop. It finishes the work that it has.
	Draining bool `json:"draining"`
}

// View is the members as a node has last heard of them. It is replaced, and never changed.
type View struct {
	// Members is in order of name.
	Members []Member
	// Heard is the revision of etcd up to which the view has every change.
	Heard int64
	// Newest is the revision at which a record in it was last written. Any view that has heard that far has these
	// members too, unless they have left.
	Newest int64
}

type record struct {
	Format int `json:"format"`
	Member
}

func (m Member) encode() string {
	encoded, _ := json.Marshal(record{formatVersion, m}) // No field can fail.
	return string(encoded)
}

func decode(key, value []byte) (Member, error) {
	var r record
	if err := json.Unmarshal(value, &r); err != nil {
		return Member{}, fmt.Errorf("the etcd key %q: %w", key, err)
	}
	if r.Format != formatVersion {
		return Member{}, fmt.Errorf("the etcd key %q is of a node with format %d, and this release of weft has %d", key, r.Format, formatVersion)
	}
	return r.Member, nil
}

// List asks etcd for the members.
func List(ctx context.Context, client *clientv3.Client) (View, error) {
	found, err := client.Get(ctx, membersKey, clientv3.WithPrefix())
	if err != nil {
		return View{}, err
	}
	v := View{Heard: found.Header.Revision}
	for _, kv := range found.Kvs {
		m, err := decode(kv.Key, kv.Value)
		if err != nil {
			return View{}, err
		}
		v.Members, v.Newest = append(v.Members, m), max(v.Newest, kv.ModRevision)
	}
	return v, nil
}

// Reports returns what each member has last given to [Registry.Report], by name.
func Reports(ctx context.Context, client *clientv3.Client) (map[string][]byte, error) {
	found, err := client.Get(ctx, reportsKey, clientv3.WithPrefix())
	if err != nil {
		return nil, err
	}
	reports := make(map[string][]byte)
	for _, kv := range found.Kvs {
		reports[string(kv.Key[len(reportsKey):])] = kv.Value
	}
	return reports, nil
}
