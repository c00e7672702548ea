// Package certfile reads the certificates of a private authority, such as a company's proxy.
package certfile
