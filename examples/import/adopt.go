package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/casa"
)

// errUnclear means that a person must say which record an entry stands for.
var errUnclear = errors.New("it is not clear whether Casa has it already")

func (m *mover) addID(arg string) error {
	i := strings.LastIndex(arg, "=")
	if i < 0 {
		return errors.New("write it as KEY=RECORD_ID")
	}
	m.givenIDs[arg[:i]] = strings.TrimSpace(arg[i+1:])
	return nil
}

func (m *mover) addNewKey(key string) error {
	m.newKeys = append(m.newKeys, key)
	return nil
}

func (m *mover) isNew(s step) bool {
	return m.allNew || slices.ContainsFunc(m.newKeys, func(typed string) bool { return isKey(typed, s.key) })
}

// checkTypedKeys checks the keys of -id and -new.
func (m *mover) checkTypedKeys(context.Context) error {
	for _, typed := range slices.AppendSeq(slices.Clone(m.newKeys), maps.Keys(m.givenIDs)) {
		if !slices.ContainsFunc(m.steps, func(s step) bool { return s.kind != "receipt" && isKey(typed, s.key) }) {
			return fmt.Errorf("no entry of house.json has the key %q", typed)
		}
	}
	return nil
}

// adoptIDs gives entries the ids from -id.
func (m *mover) adoptIDs(ctx context.Context) error {
	for _, s := range m.steps {
		for typed, id := range m.givenIDs {
			if !isKey(typed, s.key) {
				continue
			}
			if err := m.adopt(ctx, s, id); err != nil {
				return err
			}
			m.known[s.key] = casa.KeyedWrite{Key: keyPrefix + s.key, RecordID: id}
		}
	}
	return nil
}

// mayAdopt reports whether -adopt applies to the step. A receipt is adopted with its appliance.
func (m *mover) mayAdopt(s step, done *progress) bool {
	_, hasRecord := m.known[s.key]
	isForNewAppliance := s.kind == "warranty" && done.created[s.parent]
	return m.adoptExisting && s.kind != "receipt" && !hasRecord && !isForNewAppliance && !m.isNew(s)
}

// adoptOrSend sends a step to the record that Casa already has for it, or else creates one.
func (m *mover) adoptOrSend(ctx context.Context, s step, parentID string) (*casa.Result, error) {
	var id string
	if s.kind == "warranty" {
		var err error
		id, err = m.findWarranty(ctx, s)
		if err != nil {
			return nil, err
		}
	} else {
		res, err := casa.Check(m.send(ctx, s, parentID))
		exists, _ := errors.AsType[*casa.ExistsError](err)
		if exists == nil {
			return res, err
		}
		if len(exists.Rows) != 1 || m.sharesName(s) {
			return nil, askForID(s, slices.Concat(exists.Rows, exists.Similar))
		}
		id = exists.Rows[0].ID
	}
	if id != "" {
		if err := m.adopt(ctx, s, id); err != nil {
			return nil, err
		}
	}
	return casa.Check(m.send(ctx, s, parentID))
}

// sharesName reports whether another entry has the step's kind and name, as rooms on different floors can.
func (m *mover) sharesName(s step) bool {
	return slices.ContainsFunc(m.steps, func(other step) bool {
		return other.kind == s.kind && other.key != s.key && strings.EqualFold(other.name(), s.name())
	})
}

func (s step) name() string {
	name, _ := s.args["name"].(string)
	return name
}

func askForID(s step, candidates []casa.Row) error {
	var lines strings.Builder
	for _, row := range candidates {
		fmt.Fprintf(&lines, "\n  %q", row.Text)
	}
	return fmt.Errorf("%w: pass -id %q, or -new %q%s", errUnclear, s.key+"=RECORD_ID", s.key, lines.String())
}

// findWarranty returns the id of the warranty that Casa lists for the step's appliance, or "" if there is none.
// Ensure cannot look for it, because a warranty has no name of its own.
func (m *mover) findWarranty(ctx context.Context, s step) (string, error) {
	list, err := casa.Check(m.client.ListWarranties(ctx, casa.ListWarrantiesArgs{}, casa.WithLowPriority()))
	if err != nil {
		return "", err
	}
	appliance := m.steps[slices.IndexFunc(m.steps, func(other step) bool { return other.key == s.parent })]
	row, err := list.Find(appliance.name())
	if err != nil && !errors.Is(err, casa.ErrNotListed) {
		return "", askForID(s, nil)
	}
	return row.ID, nil
}

// adopt gives the step's key the record with that id.
func (m *mover) adopt(ctx context.Context, s step, id string) error {
	attached, err := m.attachedReceipts(ctx, s)
	if err != nil {
		return err
	}
	if err := kinds[s.kind].adopt(ctx, m.client, s.key, id, attached...); err != nil {
		return err
	}
	fmt.Fprintln(m.out, "adopted:", s.key)
	for _, file := range attached {
		fmt.Fprintf(m.out, "not attached: %q, because Casa has a file with that name\n", file.Filename)
	}
	return nil
}

// attachedReceipts returns the receipts of an appliance that Casa has already, judging by their names.
// It looks only under -adopt, and only for a key that the store does not know.
func (m *mover) attachedReceipts(ctx context.Context, appliance step) ([]casa.Attachment, error) {
	if _, isKnown := m.known[appliance.key]; isKnown || !m.adoptExisting {
		return nil, nil
	}
	var attached []casa.Attachment
	for _, s := range m.steps {
		if s.kind != "receipt" || s.parent != appliance.key {
			continue
		}
		file := s.files[0]
		list, err := casa.Check(m.client.FindFiles(ctx, casa.FindFilesArgs{Query: file.Filename}, casa.WithLowPriority()))
		if err != nil {
			return nil, err
		}
		_, err = list.Find(file.Filename)
		switch {
		case err == nil || errors.Is(err, casa.ErrAmbiguous):
			attached = append(attached, file)
		case !errors.Is(err, casa.ErrNotListed):
			return nil, fmt.Errorf("%w: %w", errUnclear, err)
		}
	}
	return attached, nil
}
