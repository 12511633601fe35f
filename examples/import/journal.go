package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/bulkrun"
)

// journalLine is a line of the journal that v0.1.0 kept: its header, or an event of one step.
type journalLine struct {
	Version               int
	BaseURL               string `json:"base_url"`
	CorrelationID         string `json:"correlation_id"`
	Home, Event, Step, ID string
}

// isEvent reports whether the line is a complete event of one step.
func (l journalLine) isEvent() bool {
	return l.Step != "" && l.CorrelationID != "" && slices.Contains([]string{"intent", "done", "not_done"}, l.Event)
}

// host matches any text, and finds the host in a base URL as people paste it.
var host = regexp.MustCompile(`(?:.*://)?([^/\s"']*)`)

// takeOver tells the library of the writes in a journal, if there is one. It leaves the file as it is.
func takeOver(ctx context.Context, path string, session *bulkrun.Session, formerHome *string, out io.Writer) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || session.Sandbox != nil {
		return nil
	}
	if err != nil {
		return err
	}
	// A second takeover would bring back writes that have since been settled as not done, renamed or forgotten.
	mark, err := session.Note(ctx, fmt.Sprint("import/journal of size ", len(data)))
	if err != nil || mark.Version != "" {
		return err
	}
	header, steps, err := readJournal(data)
	if err != nil || len(steps) == 0 {
		return err
	}
	sameHome := header.Home == session.Client.Home() || formerHome != nil && header.Home == *formerHome
	sameHost := strings.EqualFold(host.FindStringSubmatch(header.BaseURL)[1], host.FindStringSubmatch(session.BaseURL)[1])
	if !sameHome || !sameHost {
		return fmt.Errorf("it belongs to the home %q at %s: set CASA_HOME and CASA_BASE_URL as before, "+
			"give -former-home if that home was renamed, or name another -journal", header.Home, header.BaseURL)
	}
	for key, line := range steps {
		if nfc := norm.NFC.String(key); steps[nfc].Step == "" { // if both forms were sent, each keeps its own key
			key = nfc
		}
		kind, _, _ := strings.Cut(key, "/")
		past := casa.KeyedWrite{
			Key: keyPrefix + key, Tool: kinds[kind].tool, CorrelationID: line.CorrelationID,
			Done: line.Event == "done", RecordID: line.ID,
		}
		if err := session.Client.RememberWrite(ctx, past); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "Took over %d writes from %s. It holds no values, so its records get those now in house.json.\n",
		len(steps), path)
	return session.SetNote(ctx, mark, "taken over")
}

// readJournal returns the last line of each step that is done or in doubt.
func readJournal(data []byte) (header journalLine, steps map[string]journalLine, _ error) {
	steps = map[string]journalLine{}
	for i, text := range slices.Collect(bytes.Lines(data)) {
		var line journalLine
		err := json.Unmarshal(text, &line)
		switch {
		case err != nil && !bytes.HasSuffix(text, []byte("\n")):
			// A crash cut the last line short, before its write was sent or its outcome was known.
		case err == nil && i == 0 && line.Version == 1:
			header = line
		case err != nil || i == 0 || !line.isEvent():
			return header, nil, fmt.Errorf("line %d is not of a version 1 journal: fix or restore it, "+
				"as continuing without it could repeat a write", i+1)
		default:
			steps[line.Step] = line
		}
	}
	maps.DeleteFunc(steps, func(_ string, line journalLine) bool { return line.Event == "not_done" })
	return header, steps, nil
}
