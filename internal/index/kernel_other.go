//go:build !amd64

package index

import "github.com/weft/weft/internal/batch"

func unpack(dst []batch.ID, src []byte, from, width int, base batch.ID) {
	unpackPortable(dst, src, from, width, base)
}

func prefixSum(values []batch.ID) { prefixSumPortable(values) }

func addEntries(values []batch.ID, codes, entries *column, count int) bool {
	return addEntriesPortable(values, codes, entries, count)
}

func differences(dst, values []batch.ID, step batch.ID) { differencesPortable(dst, values, step) }

func signedLengths(dst []uint8, values []batch.ID, base batch.ID) batch.ID {
	return signedLengthsPortable(dst, values, base)
}
