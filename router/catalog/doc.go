// Package catalog holds what the backends offer, so that a session can list it without starting them.
//
// An [Offer] is one backend's lists, repaired where a client would choke on them. A [Store] keeps offers on disk.
// [Build] joins them into a [Catalog]: an immutable value that names every tool and has its lists ready to send.
package catalog
