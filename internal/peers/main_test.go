package peers

import (
	"log"
	"os"
	"testing"

	"github.com/casa-sdk/casa-go/internal/peers/testnet"
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "peers")
	if err == nil {
		err = testnet.TrustCertificate(dir)
	}
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
	_ = os.RemoveAll(dir)
}
