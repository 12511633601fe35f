package testnet

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"time"
)

// TrustCertificate makes a certificate for 127.0.0.1 in dir, and adds it to the
// process's roots through SSL_CERT_FILE, so that no client needs an option. Go
// loads the roots once, so call it from TestMain.
func TrustCertificate(dir string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotAfter:    time.Now().Add(24 * time.Hour),
	}
	template.Subject.CommonName = "testnet"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	if err := os.Setenv(rootsVariable, filepath.Join(dir, "loopback.pem")); err != nil {
		return err
	}
	return os.WriteFile(CertificateFile(), both, 0o600)
}

const rootsVariable = "SSL_CERT_FILE"

// CertificateFile is where [TrustCertificate] put the certificate and its key.
func CertificateFile() string { return os.Getenv(rootsVariable) }
