// Package cluster makes a process one node of a cluster that serves one database.
//
// etcd holds the members, the catalog and the writer's lease; an object store holds the files and the commit log.
// A node holds only a cache. This package checks that the way to each of them is safe, and puts the parts together:
//
//   - member is the list of nodes, peer the connections between them, and tunnel carries writes to the writer
//   - replica is the database on etcd (catalog) and the object store (objects)
//   - exchange runs a query on several nodes
//
// A [Node] is what a server needs of it. A program that is no node reaches the database through [Services].
package cluster
