package bulk

// parallelRows is how many rows or terms are worth a thread.
const parallelRows = 1 << 15

// threadsFor returns how many of some threads so many rows or terms are worth.
func threadsFor(items, threads int) int { return max(min(threads, items/parallelRows), 1) }

// share returns the bounds of the ith of so many equal parts of n things.
func share(n, i, parts int) (from, to int) { return n * i / parts, n * (i + 1) / parts }

func divideUp(a, b int) int { return (a + b - 1) / b }
