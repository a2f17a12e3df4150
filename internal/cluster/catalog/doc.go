// Package catalog keeps, in etcd, the little that the nodes of a cluster must agree on: which commit is the
// latest, who may write the next, and which generations are still being read.
package catalog
