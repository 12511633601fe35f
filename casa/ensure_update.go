package casa

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// activeField is the argument of an update that is false for a paused record. No create tool has it. While a record
// is paused, its map of field hashes has this field, with the text "false" in place of a hash. Otherwise the map does
// not have it.
const activeField = "active"

func (r *wantedRecord) canPause() bool { return r.update.Param(activeField) != nil }

// trackedFields returns the fields whose values Ensure remembers.
func (r *wantedRecord) trackedFields() []spec.Param {
	return append(slices.Clip(r.create.Params), spec.Param{Name: activeField})
}

// wantedHashes returns the hash of each field that the caller has set, in a form that compares with held.Fields.
func (r *wantedRecord) wantedHashes(held ledger.Contents) map[string]string {
	hashes := r.want.FieldHashes(cmp.Or(held.FormerKey, r.key.Name), held.Fields)
	if r.paused {
		hashes[activeField] = "false"
	}
	return hashes
}

// changedFields returns the names of the fields that an update has to send.
func (r *wantedRecord) changedFields(held ledger.Contents) []string {
	wanted := r.wantedHashes(held)
	var changed []string
	for _, field := range r.trackedFields() {
		name := field.Name
		isKept := r.keepUnset && wanted[name] == ""
		mayDiffer := held.Fields[name] != wanted[name] || slices.Contains(held.Unsure, name)
		if mayDiffer && !isKept {
			changed = append(changed, name)
		}
	}
	return changed
}

// planUpdate makes step the update of the changed fields of the record with that id.
func (r *wantedRecord) planUpdate(step *ensureStep, id string, changed []string) error {
	held := step.write.Before
	wanted := r.wantedHashes(held)
	args := spec.Args{r.update.IDParam: id}
	hashes := map[string]string{}
	maps.Copy(hashes, held.Fields)

	var problems []string
	for _, field := range r.trackedFields() {
		param := r.update.Param(field.Name)
		isAlwaysSent := param != nil && param.Required
		if !isAlwaysSent && !slices.Contains(changed, field.Name) {
			continue
		}
		hash, isSet := wanted[field.Name]
		value, err := r.updateValue(field, isSet)
		if err != nil {
			problems = append(problems, err.Error())
			continue
		}
		args[field.Name] = value
		hashes[field.Name] = hash
		if !isSet {
			delete(hashes, field.Name)
		}
	}
	// If the earlier category is unknown, nothing shows that it has changed.
	hasNewCategory := args["category"] != nil && held.Fields["category"] != ""
	if hasNewCategory && r.update.Param("is_investment") != nil && hashes["is_investment"] == "" {
		problems = append(problems,
			"category has changed, and Casa derives is_investment from it only in a create: set IsInvestment too")
	}
	if len(problems) > 0 {
		return transport.Invalid("%s", strings.Join(problems, "; "))
	}
	if wait := time.Until(held.LateUntil); wait > 0 && !maps.Equal(hashes, held.Fields) {
		return r.lateUpdateError(step.plannedOn, wait)
	}

	step.tool, step.args = r.update, args
	step.write.Contents.Fields = hashes
	step.write.Contents.Unsure = slices.DeleteFunc(slices.Clone(held.Unsure), func(name string) bool {
		return slices.Contains(changed, name)
	})
	return nil
}

// updateValue returns the value that an update sends for a field, or an error that says what to do instead.
func (r *wantedRecord) updateValue(field spec.Param, isSet bool) (any, error) {
	param := r.update.Param(field.Name)
	switch {
	case param == nil && field.RefersTo != "":
		return nil, fmt.Errorf("%s differs from what was last sent, and %s cannot change it: "+
			"if the old %s was deleted, delete this record in the app too, and Forget the key %q",
			field.Name, r.update.Name, field.RefersTo, r.key.Name)
	case param == nil:
		return nil, fmt.Errorf("%s differs from what was last sent, and %s cannot change it: "+
			"change it in the app, and %s", field.Name, r.update.Name, adoptAgainAdvice)
	case field.Name == activeField:
		return !r.paused, nil
	case isSet:
		return r.want.Values[field.Name], nil
	case param.Clearable:
		return "", nil
	case param.Required:
		return nil, fmt.Errorf("%s is required in every update of a %s, even if it has not changed, "+
			"so WithUnsetFieldsKept cannot keep it: set it", field.Name, r.create.Record)
	case field.Required:
		return nil, errors.New(field.Name + " is required for this update")
	}
	return nil, fmt.Errorf("%s is no longer set, and %s cannot empty it: "+
		"keep its old value with WithUnsetFieldsKept, or empty it in the app and %s",
		field.Name, r.update.Name, adoptAgainAdvice)
}

// adoptAgainAdvice asks for empty arguments, because the caller's other changes would otherwise count as sent.
const adoptAgainAdvice = "then Adopt the record again with empty arguments"

func (r *wantedRecord) lateUpdateError(earlier ledger.Write, wait time.Duration) error {
	err := doubtError(earlier, fmt.Errorf("an earlier update for the key %q got no answer, and could still overwrite "+
		"these values, so they were not sent: call Ensure again in %s", r.key.Name, wait.Round(time.Second)))
	err.RetryAfter = wait
	return err
}
