package server

// queryStackBytes is a frame that takes a stack to the size that parsing, planning and running a small query need.
const queryStackBytes = 20 << 10

// growStack makes that room while the stack is shallow. A new connection's goroutine would otherwise double its stack
// several times deep in the engine, and each time walk and copy all its frames. With at 0 the room is never touched.
//
//go:noinline
func growStack(at int) byte {
	if at == 0 {
		return 0
	}
	var room [queryStackBytes]byte
	return room[at]
}
