package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

const journalVersion = 1

// header is a journal's first line.
type header struct {
	Version int    `json:"version"`
	BaseURL string `json:"base_url"`
	Home    string `json:"home"`
}

// entry is any later line.
type entry struct {
	Event         string `json:"event"`
	Step          string `json:"step"`
	CorrelationID string `json:"correlation_id"`
	ID            string `json:"id,omitzero"`        // of the new record
	Reason        string `json:"reason,omitzero"`    // why it was not done
	ByPerson      bool   `json:"by_person,omitzero"` // the outcome is a person's word, not Casa's
}

// The events. A write whose last event is its intent is in doubt.
const (
	intent  = "intent"
	done    = "done"
	notDone = "not_done"
)

// syncFile lets a test crash in the middle of a write.
type syncFile interface {
	io.WriteCloser
	Sync() error
}

// journal is an append-only file of JSON lines, which one process holds at a time.
type journal struct {
	file   syncFile
	lock   *flock.Flock
	steps  map[string]entry // the last entry of each step
	writes map[string]entry // the last entry of each correlation ID
}

func openJournal(path, baseURL, home string) (*journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	// A link to a journal must meet the same lock.
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	// The lock has its own file, as on Windows it would bar our own writes.
	j := &journal{file, flock.New(path + ".lock"), map[string]entry{}, map[string]entry{}}
	locked, err := j.lock.TryLock()
	if locked {
		err = j.restore(path, header{journalVersion, baseURL, home})
	} else if err == nil {
		err = errors.New("another import is using it")
	}
	if err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return j, nil
}

// restore reads the file, and only if all is well mends what a crash left at its end.
func (j *journal) restore(path string, want header) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	whole := data
	last := bytes.LastIndexByte(data, '\n') + 1
	if torn(data[last:]) {
		whole = data[:last]
	}
	n := 0
	for line := range bytes.Lines(whole) {
		if n++; n == 1 {
			err = want.check(line)
		} else {
			err = j.replay(line)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", n, err)
		}
	}
	// A torn intent was never sent, and a torn outcome leaves its write in doubt.
	if len(whole) < len(data) {
		if err := os.Truncate(path, int64(len(whole))); err != nil {
			return err
		}
	}
	if n == 0 {
		syncDir(filepath.Dir(path))
		return j.writeLine(want)
	}
	if !bytes.HasSuffix(whole, []byte("\n")) {
		_, err = io.WriteString(j.file, "\n")
	}
	return err
}

// torn reports whether tail is a line cut short. A power cut may pad it with zeros.
func torn(tail []byte) bool {
	text := bytes.TrimRight(tail, "\x00")
	if len(text) == 0 {
		return true
	}
	err := json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage))
	return text[0] == '{' && (errors.Is(err, io.ErrUnexpectedEOF) || err == nil && len(text) < len(tail))
}

// syncDir has a new file's name survive a power cut, on systems that allow it.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		defer dir.Close()
		_ = dir.Sync()
	}
}

func (want header) check(line []byte) error {
	var got header
	err := json.Unmarshal(line, &got)
	switch {
	case got.Version > journalVersion:
		return fmt.Errorf("it has version %d, and this program reads only %d; use a newer one", got.Version, journalVersion)
	case err != nil || got.Version != journalVersion:
		return errors.New("this is not a journal's header")
	case got != want:
		return fmt.Errorf("it belongs to the home %q at %s, not to %q at %s; set CASA_HOME and CASA_BASE_URL as before, or name another with -journal",
			got.Home, got.BaseURL, want.Home, want.BaseURL)
	}
	return nil
}

func (j *journal) replay(line []byte) error {
	var e entry
	if !json.Valid(line) || decodeStrictly(line, &e) != nil || !j.allows(e) {
		return errors.New("it is corrupt; mend or restore it, as going on without it could repeat a write")
	}
	j.steps[e.Step], j.writes[e.CorrelationID] = e, e
	return nil
}

// allows reports whether e can follow the entries so far.
func (j *journal) allows(e entry) bool {
	last, started := j.steps[e.Step]
	switch {
	case e.Step == "" || e.CorrelationID == "":
		return false
	case e.Event == intent:
		_, used := j.writes[e.CorrelationID]
		return !used && (!started || last.Event == notDone)
	case e.CorrelationID != last.CorrelationID:
		return false
	case last.Event == intent:
		return e.Event == done || e.Event == notDone
	}
	// A person may supply an id that is missing, or correct their own.
	return last.Event == done && e.Event == done && e.ByPerson && (last.ByPerson || last.ID == "")
}

// record returns once e is on disk. After an error, the run must end.
func (j *journal) record(e entry) error {
	if !j.allows(e) {
		return fmt.Errorf("%s (correlation ID %s) is already recorded as %s", e.Step, e.CorrelationID, j.writes[e.CorrelationID].Event)
	}
	if err := j.writeLine(e); err != nil {
		return fmt.Errorf("writing the journal: %w", err)
	}
	j.steps[e.Step], j.writes[e.CorrelationID] = e, e
	return nil
}

// settle records a person's verdict. It goes by correlation ID, so that running
// the same command again says nothing about a later attempt at that step.
func (j *journal) settle(verdict entry) error {
	last, ok := j.writes[verdict.CorrelationID]
	if !ok {
		return fmt.Errorf("the journal has no write with the correlation ID %q", verdict.CorrelationID)
	}
	if last.Event == verdict.Event && (verdict.ID == "" || verdict.ID == last.ID) {
		return nil
	}
	verdict.Step, verdict.ByPerson = last.Step, true
	return j.record(verdict)
}

func (j *journal) writeLine(v any) error {
	if err := json.NewEncoder(j.file).Encode(v); err != nil {
		return err
	}
	return j.file.Sync()
}

// Close releases the lock, as the system does after a crash.
func (j *journal) Close() error { return errors.Join(j.file.Close(), j.lock.Close()) }
