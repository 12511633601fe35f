// Package testnet builds, on loopback, the path between a home and a server on
// the internet:
//
//	client → Link → Proxy (nginx or HAProxy, with TLS) → Backend
//
// The link and the proxies need Linux.
package testnet
