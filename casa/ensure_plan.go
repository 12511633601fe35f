package casa

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/content"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// ensureStep is one of the writes that bring a record up to date.
type ensureStep struct {
	record    *wantedRecord
	plannedOn ledger.Write
	tool      string
	args      any
	files     []Attachment
	after     ledger.Contents // what the record holds once a change is done
	last      bool
}

// send makes the write, unless the key's entry has changed since the step was planned.
func (s *ensureStep) send(ctx context.Context) (*Result, error) {
	r := s.record
	cl := r.client.newToolCall(ctx, spec.Lookup(s.tool), r.opts)
	cl.files = s.files
	cl.record = &recordLabel{values: r.want.Values, home: s.after.Home}
	cl.request.Once = &pipeline.Once{Write: s.write(), PlannedOn: &s.plannedOn}
	cl.request.SafeToRepeat = s.plannedOn.Repeatable() && cl.request.Tool.Updates()
	if s.tool == r.create.Name {
		return r.client.runTyped(ctx, cl, s.args)
	}
	return r.client.runOpen(ctx, cl, s.args)
}

// write returns what the key must remember of this step.
func (s *ensureStep) write() ledger.Write {
	first := s.plannedOn.FirstWrite()
	if first.State == ledger.Done {
		return ledger.Write{Key: s.record.key, First: &first, Before: knownContents(s.plannedOn), Contents: s.after}
	}
	// A create takes only the first of the record's files.
	created := *s.record.want
	created.Files = s.record.describe(s.files)
	return firstWrite(s.record.key, &created)
}

// describe returns the hashes of files, which are the first distinct ones among the record's.
func (r *wantedRecord) describe(files []Attachment) (described []content.File) {
	for _, file := range r.want.Files {
		seen := slices.ContainsFunc(described, func(other content.File) bool { return other.SHA256 == file.SHA256 })
		if !seen && len(described) < len(files) {
			described = append(described, file)
		}
	}
	return described
}

// knownContents returns what the record of a key holds, as far as that is known.
func knownContents(w ledger.Write) ledger.Contents {
	holds := w.Contents
	switch w.State {
	case ledger.NotSent:
		return w.Before
	case ledger.InDoubt:
		holds.Unsure, holds.LateUntil = slices.Clone(w.Before.Unsure), w.ChangedAt.Add(ledger.LandsWithin)
		for _, fields := range []map[string]string{w.Before.Fields, holds.Fields} {
			for name := range fields {
				if w.Before.Fields[name] != holds.Fields[name] && !slices.Contains(holds.Unsure, name) {
					holds.Unsure = append(holds.Unsure, name)
				}
			}
		}
	}
	return holds
}

// nextStep returns nil if the record is up to date.
func (r *wantedRecord) nextStep(w ledger.Write, fieldsSent bool) (*ensureStep, error) {
	has := knownContents(w)
	files, sums := r.filesNotIn(has.Files)
	batch := min(len(files), MaxAttachments)
	step := &ensureStep{record: r, plannedOn: w, after: has, files: files[:batch], last: batch == len(files)}
	if w.FirstWrite().State == ledger.NotSent {
		step.tool, step.args, step.last = r.create.Name, r.args, step.last && !r.paused
		return step, nil
	}
	if r.want.InOtherHome(w) {
		return nil, transport.Invalid("home is %q, but the record is in %s, and no tool can move it: "+
			"if that is the same home, say so with Client.RenameHome(ctx, %q, %[1]q)", r.want.Home, homeInWords(has.Home), has.Home)
	}

	wanted := r.want.FieldHashes(cmp.Or(has.FormerKey, r.key.Name), has.Fields)
	if r.paused {
		wanted[activeField] = "false"
	}
	changed := r.changedFields(has, wanted)
	id := createdID(w.FirstWrite())
	switch {
	case (fieldsSent || changed == nil) && len(files) == 0:
		return nil, nil
	case id == "":
		return nil, transport.Invalid("the record with the key %q has changes to send, but its id is not known, "+
			"or Casa's answer named another kind of record: give the id with Client.SettleAsDone and that key, or with Adopt", r.key.Name)
	case !fieldsSent && changed != nil:
		step.files, step.last = nil, len(files) == 0
		return step, r.planUpdate(step, id, changed, wanted)
	}
	step.tool, step.args = "attach_file", AttachFileArgs{Home: has.Home, TargetType: TargetType(r.create.Record), TargetID: id}
	step.after.Files = slices.Concat(has.Files, sums[:batch])
	return step, nil
}

func homeInWords(home string) string {
	if home == "" {
		return "a home that was not named"
	}
	return fmt.Sprintf("%q", home)
}

// fields returns all that Ensure keeps track of.
func (r *wantedRecord) fields() []spec.Param {
	return append(slices.Clip(r.create.Params), spec.Param{Name: activeField})
}

// changedFields returns the names of the fields that an update has to send.
func (r *wantedRecord) changedFields(has ledger.Contents, wanted map[string]string) (names []string) {
	for _, p := range r.fields() {
		kept := r.keepUnset && wanted[p.Name] == ""
		if !kept && (has.Fields[p.Name] != wanted[p.Name] || slices.Contains(has.Unsure, p.Name)) {
			names = append(names, p.Name)
		}
	}
	return names
}

// planUpdate makes step the update of the changed fields.
func (r *wantedRecord) planUpdate(step *ensureStep, id string, changed []string, wanted map[string]string) error {
	update, has := spec.UpdaterOf(r.create), step.after
	args, fields := spec.Args{update.IDParam: id}, map[string]string{}
	maps.Copy(fields, has.Fields)
	var problems []string
	for _, field := range r.fields() {
		name, p := field.Name, update.Param(field.Name)
		switch set := wanted[name] != ""; {
		case !slices.Contains(changed, name) && (p == nil || !p.Required):
		case p == nil && field.RefersTo != "":
			problems = append(problems, fmt.Sprintf("%s differs from what was last sent, and %s cannot change it: if the old %s was deleted, "+
				"delete this record in the app too, and Forget the key %q", name, update.Name, field.RefersTo, r.key.Name))
		case p == nil:
			problems = append(problems, fmt.Sprintf("%s differs from what was last sent, and %s cannot change it", name, update.Name))
		case name == activeField:
			if args[name], fields[name] = !set, wanted[name]; !set {
				delete(fields, name)
			}
		case set:
			args[name], fields[name] = r.want.Values[name], wanted[name]
		case p.Clearable:
			args[name] = ""
			delete(fields, name)
		default:
			problems = append(problems, fmt.Sprintf("%s is no longer set, and %s cannot empty it", name, update.Name))
		}
	}
	if args["category"] != nil && update.Param("is_investment") != nil && fields["is_investment"] == "" {
		problems = append(problems, "category has changed, and Casa derives is_investment from it only in a create: set IsInvestment too")
	}
	if problems != nil {
		return transport.Invalid("%s", strings.Join(problems, "; "))
	}
	if wait := time.Until(has.LateUntil); wait > 0 && !maps.Equal(fields, has.Fields) {
		late := doubtError(step.plannedOn, fmt.Errorf("an earlier update for the key %q got no answer, and could still overwrite "+
			"these values, so they were not sent: call Ensure again in %s", r.key.Name, wait.Round(time.Second)))
		late.RetryAfter = wait
		return late
	}
	step.tool, step.args, step.after.Fields = update.Name, args, fields
	step.after.Unsure = slices.DeleteFunc(slices.Clone(has.Unsure), func(name string) bool { return slices.Contains(changed, name) })
	return nil
}

// filesNotIn returns each content once, with its hash.
func (r *wantedRecord) filesNotIn(attached []string) (files []Attachment, sums []string) {
	for i, file := range r.want.Files {
		if sum := file.SHA256; !slices.Contains(attached, sum) && !slices.Contains(sums, sum) {
			files, sums = append(files, r.files[i]), append(sums, sum)
		}
	}
	return files, sums
}
