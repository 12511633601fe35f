package casa

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// The hashes in this file are part of the stored format, and must never change.

// hashedContent is a call's arguments and files, and what is stored in their place.
type hashedContent struct {
	ledger.Contents
	values spec.Args // the fields that are set, but for the home
	// fingerprint is the same for a struct and a map. It leaves out MIME
	// types, which a later release may detect better.
	fingerprint string
}

func (k *call) hashContent(key string, args any) (content hashedContent, err error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return content, transport.Invalid("%w", err)
	}
	var exact map[string]any // a float64 would take two long numbers for one
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&exact); err != nil {
		return content, transport.Invalid("%w", err)
	}
	parts := []any{exact}
	for _, file := range k.files {
		sum, err := file.sha256()
		if err != nil {
			return content, err
		}
		parts, content.Files = append(parts, baseName(file.Filename), sum), append(content.Files, sum)
	}
	content.fingerprint = hashJSON(parts...)

	home, _ := exact["home"].(string)
	content.Home = k.client.transport.Key.Text(home)
	if spec.UpdaterOf(k.tool) == nil {
		return content, nil
	}
	if err := json.Unmarshal(encoded, &content.values); err != nil {
		return content, transport.Invalid("%w", err)
	}
	content.Fields = map[string]string{}
	for name, value := range content.values {
		if name == "home" || value == nil || value == "" || k.tool.Param(name) == nil {
			delete(content.values, name)
		} else {
			content.Fields[name] = hashJSON(key, name, value)[:32]
		}
	}
	return content, nil
}

// hashJSON takes only values that were decoded from JSON, and so encode again.
func hashJSON(parts ...any) string {
	encoded, _ := json.Marshal(parts)
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

func (a Attachment) sha256() (string, error) {
	content, err := a.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, content); err != nil {
		return "", badFile(a.Filename, err)
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
