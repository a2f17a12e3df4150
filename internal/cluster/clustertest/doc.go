// Package clustertest runs a real cluster on loopback for a test: weft processes, etcd, and a folder or SeaweedFS as
// the store. It kills, pauses and cuts off nodes. It needs Unix, and cutting links needs Linux.
package clustertest
