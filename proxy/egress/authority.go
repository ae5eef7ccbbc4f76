package egress

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"time"
)

const certificateLife = 30 * 24 * time.Hour

// An authority is a CA that lives in memory. With P-256 a signature is cheap
// enough to make a certificate for each handshake.
type authority struct {
	certificate  *x509.Certificate
	pem          []byte
	key, leafKey *ecdsa.PrivateKey
}

func newAuthority() (*authority, error) {
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	leafKey, leafErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(keyErr, leafErr); err != nil {
		return nil, fmt.Errorf("make the proxy's keys: %w", err)
	}
	template := newTemplate("Gateway Root CA")
	template.IsCA, template.MaxPathLenZero, template.KeyUsage = true, true, x509.KeyUsageCertSign
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("make the proxy's CA: %w", err)
	}
	certificate, err := x509.ParseCertificate(der)
	return &authority{certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), key, leafKey}, err
}

// issue returns a server certificate for a name or an address.
func (a *authority) issue(host string) (*tls.Certificate, error) {
	template := newTemplate("Gateway")
	template.KeyUsage, template.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	if address := net.ParseIP(host); address != nil {
		template.IPAddresses = []net.IP{address}
	} else {
		template.DNSNames = []string{host}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, a.leafKey.Public(), a.key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: a.leafKey}, err
}

func newTemplate(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(certificateLife),
		BasicConstraintsValid: true,
	}
}
