package store

// successor prepares the log that goes with a generation, and puts both in the place of the current ones.
type successor struct {
	store   *Store
	logName string
	writer  commitLog // nil while there is no log
}

func (n *successor) createLog() (err error) {
	n.logName = dataFilePrefix(n.store.serial.Add(1)) + "log-0"
	n.writer, err = n.store.medium.createLog(n.logName)
	return err
}

// log adds records that the generation lacks.
func (n *successor) log(records []byte) error {
	if len(records) == 0 {
		return nil
	}
	if n.writer == nil {
		if err := n.createLog(); err != nil {
			return err
		}
	}
	return n.writer.Append(records, nil)
}

// publish makes a snapshot current, which is its generation and what was logged. The caller has the turn, and
// has drained the commits.
func (n *successor) publish(snap *Snapshot) error {
	s := n.store
	m := s.manifest
	oldLog := m.Log
	m.Files, m.Log, m.Rules, m.UnionDefaultGraph = snap.base.names, n.logName, snap.base.rules, snap.union
	if err := s.publish(m, snap); err != nil {
		if s.inDoubt { // The files may yet be needed. The next writer to open the database will know.
			snap.base.obsolete.Store(false)
			n.logName = ""
		}
		return err
	}
	s.head.base.obsolete.Store(true)
	snap.base.obsolete.Store(false)
	s.install(snap)
	s.log, n.writer, n.logName = n.writer, s.log, oldLog
	return nil
}

// discard removes whichever log is not in use: the new one, or after publish the old.
func (n *successor) discard() {
	if n.writer != nil {
		_ = n.writer.Close()
	}
	if n.logName != "" {
		_ = n.store.medium.Remove(n.logName)
	}
}

// publish makes m the durable manifest. If that fails it puts the old one back, or else notes that either may
// be found later. The caller has the turn, and has drained the commits.
func (s *Store) publish(m manifest, snap *Snapshot) error {
	m.Generation, m.Documents = s.serial.Load(), s.documents.Load()
	if err := s.medium.publish(&m, snap); err != nil {
		s.inDoubt = s.medium.publish(&s.manifest, s.head) != nil
		return err
	}
	s.manifest, s.durableDocuments = m, m.Documents
	return nil
}

// install makes a snapshot both current and the head.
func (s *Store) install(snap *Snapshot) {
	s.setHead(snap)
	snap.Retain()
	s.current.Swap(snap).Close()
}
