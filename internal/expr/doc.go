// Package expr evaluates SPARQL's expressions, set functions and ordering over columns of IDs.
//
// The meaning of every operator is written once, as a function of values (see functions.go). [Apply] calls
// it on terms. A [Program] is a compiled expression, and each worker runs it through its own [Evaluator],
// which offers each batch to a series of ever more general methods. Each method decides the rows that it
// can and leaves the rest to the next:
//
//  1. A condition on one variable is often constant over long ranges of IDs. Its partition lists those
//     ranges, and decides a row without reading its term. [Ranges] hands the same partition to scans.
//  2. Numbers, dates and times that are inline, and stored numbers and dateTimes, are loaded into typed vectors and
//     combined in tight loops. Two IDs of one section of the dictionary compare as they are, and a
//     comparison of quotients is tried in doubles.
//  3. Whatever is left is computed a row at a time, on bytes, without allocating. If it depends on one
//     variable, it is computed once for each distinct ID.
//
// An error in SPARQL's sense is an unbound result. Going past a limit fails the query through batch.Abort,
// so evaluation runs under batch.Guard.
package expr
