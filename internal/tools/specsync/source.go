package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readGuide reads the guide from a URL, or from a path that starts at root. Its lines then end in \n.
func readGuide(root, source string) (string, error) {
	body, err := open(root, source)
	if err != nil {
		return "", err
	}
	defer body.Close()
	text, err := io.ReadAll(transform.NewReader(body, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return "", err
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}

func open(root, source string) (io.ReadCloser, error) {
	if !strings.HasPrefix(source, "https://") && !strings.HasPrefix(source, "http://") {
		if !filepath.IsAbs(source) {
			source = filepath.Join(root, source)
		}
		return os.Open(source)
	}
	resp, err := (&http.Client{Timeout: time.Minute}).Get(source)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		_ = resp.Body.Close()
		return nil, fmt.Errorf("the server answered %s", resp.Status)
	}
	return resp.Body, nil
}
