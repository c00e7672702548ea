package certfile

import (
	"crypto/x509"
	"fmt"

	"github.com/socratic-shell/socratic-shell/internal/textfile"
)

// Pool returns the system's authorities and those in a PEM file.
func Pool(path string) (*x509.CertPool, error) {
	pool := System()
	if err := Add(pool, path); err != nil {
		return nil, err
	}
	return pool, nil
}

// System returns a copy of the system's authorities, which is empty if it has none.
func System() *x509.CertPool {
	if pool, err := x509.SystemCertPool(); err == nil {
		return pool
	}
	return x509.NewCertPool()
}

// Add puts the authorities of a PEM file into pool.
func Add(pool *x509.CertPool, path string) error {
	text, err := textfile.Read(path, 16<<20)
	if err != nil {
		return err
	}
	if !pool.AppendCertsFromPEM(text) {
		return fmt.Errorf("%s holds no PEM certificate; give a file with -----BEGIN CERTIFICATE-----, which `openssl x509 -inform der` makes from a binary one", path)
	}
	return nil
}
