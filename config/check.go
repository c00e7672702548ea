package config

import "errors"

// check returns what would keep text from loading, and the faults of one backend's entry if it is named.
// What the environment or the keyring may lack is no fault of the text.
func check(source Source, path string, text []byte, backend string) error {
	source.SkipKeyring, source.ParseJSON = true, nil
	l, err := newLoader(source)
	if err != nil {
		return err
	}
	if err := l.addLayer(path, l.source.Dir, text); err != nil {
		return err
	}
	config, err := l.resolve()
	if err != nil {
		return err
	}
	if b := config.Backend(backend); b != nil && !errors.Is(b.Err, ErrKeyringSkipped) {
		return b.Err
	}
	return nil
}
