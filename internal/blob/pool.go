package blob

import "sync"

// Pool bounds the memory of the files that it opens. It evicts by the clock algorithm, so a read takes no lock.
// What readers still hold of evicted pages, a few each, comes on top.
type Pool struct {
	mu    sync.Mutex
	pages int
	ring  []*slot
	hand  int
}

// NewPool returns a pool of about so many bytes.
func NewPool(bytes int64) *Pool { return &Pool{pages: int(max(bytes/(chunkSize+2*seamReach), 1))} }

// admit makes room for a slot that has been given a page.
func (p *Pool) admit(s *slot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.ring) < p.pages {
		p.ring = append(p.ring, s)
		return
	}
	for spared := 0; spared < p.pages && p.ring[p.hand].used.Swap(false); spared++ {
		p.hand = (p.hand + 1) % p.pages
	}
	p.ring[p.hand].evict()
	p.ring[p.hand], p.hand = s, (p.hand+1)%p.pages
}
