// Package certfile reads the certificates of a private authority, such as a company's proxy.
package certfile

import (
	"crypto/x509"
	"fmt"

	"github.com/socratic-shell/socratic-shell/internal/textfile"
)

// Pool returns the system's authorities and those in a PEM file.
func Pool(path string) (*x509.CertPool, error) {
	text, err := textfile.Read(path, 16<<20)
	if err != nil {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no PEM certificate; give a file with -----BEGIN CERTIFICATE-----, which `openssl x509 -inform der` makes from a binary one", path)
	}
	return pool, nil
}
