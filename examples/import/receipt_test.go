package main

import (
	"io"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// receiptFolder holds files whose content is their own path.
func receiptFolder() fstest.MapFS {
	folder := fstest.MapFS{}
	for _, name := range []string{
		"Receipts/Foga\u0303o.PDF", "Receipts/caf\u00e9.pdf", "Receipts/Scan 9.41\u202fAM.png", "Receipts/Jo’s oven.pdf",
		"Receipts/.boiler.pdf.icloud", "tv.pdf", "TV.pdf",
	} {
		folder[name] = &fstest.MapFile{Data: []byte(name)}
	}
	return folder
}

func TestAReceiptIsFoundAsAnotherSystemSpellsIt(t *testing.T) {
	for _, tc := range []struct{ written, onDisk, sentAs string }{
		{"receipts/Fog\u00e3o.pdf", "Receipts/Foga\u0303o.PDF", "Fog\u00e3o.pdf"},
		{`.\RECEIPTS\cafe` + "\u0301.pdf", "Receipts/caf\u00e9.pdf", "cafe\u0301.pdf"},
		{" Receipts//Scan 9.41 AM.png ", "Receipts/Scan 9.41\u202fAM.png", "Scan 9.41 AM.png"},
		{"TV.pdf", "TV.pdf", "TV.pdf"},
		{`.\tv.pdf`, "tv.pdf", "tv.pdf"},
	} {
		file, err := openReceipt(receiptFolder(), tc.written)
		require.NoError(t, err, tc.written)
		reader, err := file.Open()
		require.NoError(t, err)
		content, err := io.ReadAll(reader)
		require.NoError(t, err)
		assert.Equal(t, tc.onDisk, string(content))
		assert.Equal(t, tc.sentAs, file.Filename)
	}
}

func TestAReceiptThatIsNotFoundHasItsCause(t *testing.T) {
	for written, cause := range map[string]string{
		"Tv.pdf":                 `could be any of ["TV.pdf" "tv.pdf"]`,
		"Receipts/boiler.pdf":    "only in iCloud",
		"Receipts/Jo's oven.pdf": `but ["Jo\u2019s oven.pdf"] does`,
		"Receipts/cafe":          `but ["caf\u00e9.pdf"] does`,
		"Receipts/gone.pdf":      `"gone.pdf" does not exist`,
		"Bills/gone.pdf":         `"Bills" does not exist`,
		"Receipts\fridge.pdf":    `write each \ in it as /`,
		"receipts":               "it is a folder",
		`C:\Receipts\tv.pdf`:     "within the folder",
		`\\nas\tv.pdf`:           "within the folder",
		`..\tv.pdf`:              "within the folder",
		"/tv.pdf":                "within the folder",
	} {
		_, err := openReceipt(receiptFolder(), written)
		assert.ErrorContains(t, err, cause, written)
	}
}
