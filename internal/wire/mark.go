package wire

// Mark returns an error with the text of err that also wraps each of kinds, such as ErrNotSent.
func Mark(err error, kinds ...error) error { return &marked{append([]error{err}, kinds...)} }

type marked struct{ all []error }

func (m *marked) Error() string   { return m.all[0].Error() }
func (m *marked) Unwrap() []error { return m.all }
