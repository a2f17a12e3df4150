// Package rules works out what rules infer, keeps that right as the data changes, and says why it holds.
//
// A [Program] is parsed rules. On a database it becomes a network: a rule that reads the schema is replaced by
// an instance for each match in it, and the instances are stratified. Each step of evaluation is an ordinary
// query, planned anew, in which one pattern may match only the statements that have changed.
//
// A [Reasoner] plugs into the store. It derives a closure from scratch in sorted runs, which go to disk when
// memory is short, and takes a shortcut there for transitive rules. It maintains a closure by
// deleting and rederiving, in the transaction's own tables, and gives that up when starting over is cheaper.
//
// The rules of an equality are not run. Equal terms form groups, of which statements have only the leaders (package
// equal), and the planner makes each rule see all the members.
//
// Failures unwind through [batch.Abort] to the exported functions.
package rules
