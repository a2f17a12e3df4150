package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/cluster"
)

// clusterFlags say where a cluster keeps its state.
type clusterFlags struct {
	services                                cluster.Services
	etcdCA, etcdCert, etcdKey, passwordFile string
}

func (f *clusterFlags) flagSet() *pflag.FlagSet {
	flags, s := pflag.NewFlagSet("", pflag.ContinueOnError), &f.services
	flags.StringVar(&s.Etcd, "etcd", "", "the cluster's etcd, as a `URL` like https://host:2379,other:2379/prefix")
	flags.StringVar(&s.Store, "store", "", "the cluster's files, as a `URL`: s3://bucket/prefix or file:///path")
	flags.StringVar(&f.etcdCA, "etcd-ca", "", "check etcd's certificate against the authorities in this PEM `FILE`")
	flags.StringVar(&f.etcdCert, "etcd-cert", "", "show etcd the certificate in this PEM `FILE`")
	flags.StringVar(&f.etcdKey, "etcd-key", "", "the PEM `FILE` with that certificate's key")
	flags.StringVar(&s.EtcdUser, "etcd-user", "", "log in to etcd with this `NAME`")
	flags.StringVar(&f.passwordFile, "etcd-password-file", "", "the `FILE` with that user's password")
	flags.BoolVar(&s.TrustNetwork, "trust-network", false, "call etcd and S3 off loopback even without TLS and credentials")
	return flags
}

// completeServices reads the files that the flags name.
func (f *clusterFlags) completeServices() (err error) {
	s := &f.services
	switch {
	case s.Etcd == "" || s.Store == "":
		return errors.New("give both --etcd URL and --store URL")
	case (f.etcdCert == "") != (f.etcdKey == ""):
		return errors.New("give both --etcd-cert and --etcd-key")
	case (s.EtcdUser == "") != (f.passwordFile == ""):
		return errors.New("give both --etcd-user and --etcd-password-file")
	case f.passwordFile != "":
		if s.EtcdPassword, err = readSecret(f.passwordFile, "password"); err != nil {
			return err
		}
	}
	if f.etcdCA+f.etcdCert != "" {
		s.EtcdTLS, err = f.etcdTLS()
	}
	return err
}

func (f *clusterFlags) etcdTLS() (*tls.Config, error) {
	config := &tls.Config{}
	if f.etcdCA != "" {
		authorities, err := os.ReadFile(f.etcdCA)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s holds no certificate in PEM", f.etcdCA)
		}
	}
	if f.etcdCert != "" {
		certificate, err := tls.LoadX509KeyPair(f.etcdCert, f.etcdKey)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

// location is the flags of the commands that work on a folder or on a cluster.
type location struct {
	dir string
	clusterFlags
}

// addLocationFlags adds them to a command and to those below it.
func (l *location) addLocationFlags(cmd *cobra.Command) {
	ofCluster := l.flagSet()
	cmd.PersistentFlags().StringVar(&l.dir, "db", "", "the database's folder, `DIR`")
	cmd.PersistentFlags().AddFlagSet(ofCluster)
	cmd.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// Whoever gives --db, even an empty one, does not mean the cluster that the environment names.
		if !cmd.Flags().Changed("db") {
			if err := readEnvironment(ofCluster); err != nil {
				return err
			}
		}
		if (l.dir == "") == (l.services.Etcd+l.services.Store == "") {
			return errors.New("give --db DIR, or else --etcd URL and --store URL")
		}
		if l.dir != "" {
			return nil
		}
		return l.completeServices()
	}
}

// use opens the database for as long as f runs.
func (l *location) use(ctx context.Context, opts *weft.Options, f func(*weft.DB) error) error {
	if l.dir == "" {
		return l.services.Use(ctx, opts, f)
	}
	return withDB(l.dir, opts, f)
}
