package peer

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"math/big"
	"time"

	"google.golang.org/grpc/credentials"
)

// MinSecretLength keeps out the secrets that a person would think of. Whoever can connect to a node sees its public
// key, and can test guesses against that.
const MinSecretLength = 32

// nodeName is in every node's certificate. Knowing the secret makes a node, wherever it runs.
const nodeName = "node.weft.invalid"

// MutualTLS returns the credentials by which nodes that share a secret know each other, for both ends of a
// connection. A node proves that it has the first secret and accepts any of them, so that a cluster can change its
// secret while it runs.
func MutualTLS(secrets ...string) (credentials.TransportCredentials, error) {
	if len(secrets) == 0 {
		return nil, errors.New("there is no secret")
	}
	trusted := x509.NewCertPool()
	config := &tls.Config{
		MinVersion: tls.VersionTLS13, ServerName: nodeName,
		RootCAs: trusted, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
	}
	for i, secret := range secrets {
		if len(secret) < MinSecretLength {
			return nil, fmt.Errorf("a secret needs at least %d random characters", MinSecretLength)
		}
		certificate, err := certificateOf(secret)
		if err != nil {
			return nil, err
		}
		if trusted.AddCert(certificate.Leaf); i == 0 {
			config.Certificates = []tls.Certificate{certificate}
		}
	}
	return credentials.NewTLS(config), nil
}

// certificateOf returns the same self-signed certificate on every node. It never expires, so no clock matters.
func certificateOf(secret string) (tls.Certificate, error) {
	seed, err := hkdf.Key(sha256.New, []byte(secret), nil, "weft node key, format 1", ed25519.SeedSize)
	if err != nil {
		return tls.Certificate{}, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: nodeName}, DNSNames: []string{nodeName},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(encoded)
	return tls.Certificate{Certificate: [][]byte{encoded}, PrivateKey: key, Leaf: leaf}, err
}
