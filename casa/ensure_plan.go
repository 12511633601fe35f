package casa

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/casa-sdk/casa-go/casa/internal/content"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// ensureStep is one of the writes that bring a record up to date: its create, an update or an attachment.
type ensureStep struct {
	record    *wantedRecord
	plannedOn ledger.Write // the key's latest write when the step was planned
	write     ledger.Write // what the key must remember of this step

	tool   *spec.Tool
	args   any
	files  []Attachment
	isLast bool
}

// send makes the write. It fails with [ledger.ErrChanged] if the key's entry has changed since the step was planned.
func (s *ensureStep) send(ctx context.Context) (*Result, error) {
	record := s.record
	cl := record.client.newToolCall(ctx, s.tool, record.opts)
	cl.files = s.files
	cl.record = &recordLabel{values: record.want.Values, home: s.write.Contents.Home}
	cl.request.Once = &pipeline.Once{Write: s.write, PlannedOn: &s.plannedOn}
	cl.request.SafeToRepeat = s.plannedOn.Repeatable() && s.tool.Updates()
	if s.tool == record.create {
		return record.client.runTyped(ctx, cl, s.args)
	}
	return record.client.runUntyped(ctx, cl, s.args)
}

// planCreate returns the step for a key that has no record. It carries as many of the files as one call can.
func (r *wantedRecord) planCreate(stored ledger.Write) *ensureStep {
	files := r.filesNotIn(nil)
	batch := files.first(MaxAttachments)
	created := *r.want
	created.Files = batch.hashes
	return &ensureStep{
		record: r, plannedOn: stored, write: firstWrite(r.key, &created),
		tool: r.create, args: r.args, files: batch.attachments,
		isLast: batch.count() == files.count() && !r.paused,
	}
}

// planChange returns the next step for a key that has a record, or nil if the record is up to date.
func (r *wantedRecord) planChange(ctx context.Context, stored ledger.Write, fieldsSent bool) (*ensureStep, error) {
	held := r.withAssumptions(knownContents(stored))
	if !r.leavesHomeOpen && r.want.InOtherHome(held.Home) {
		return nil, r.otherHomeError(ctx, held.Home)
	}
	var changed []string
	if !fieldsSent {
		changed = r.changedFields(held)
	}
	files := r.filesNotIn(held.Files)
	if len(changed) == 0 && files.count() == 0 {
		return nil, nil
	}

	first := stored.FirstWrite()
	id := createdID(first)
	if id == "" {
		return nil, transport.Invalid("the record with the key %q has changes to send, but its id is not known, "+
			"or Casa's answer named another kind of record: "+
			"give the id with Client.SettleAsDone and that key, or with Adopt", r.key.Name)
	}
	step := &ensureStep{
		record: r, plannedOn: stored, write: ledger.Write{Key: r.key, First: &first, Before: held, Contents: held},
	}
	if len(changed) > 0 {
		step.isLast = files.count() == 0
		return step, r.planUpdate(step, id, changed)
	}

	batch := files.first(MaxAttachments)
	step.tool = spec.Lookup("attach_file")
	step.args = AttachFileArgs{Home: held.Home, TargetType: TargetType(r.create.Record), TargetID: id}
	step.files = batch.attachments
	step.isLast = batch.count() == files.count()
	step.write.Contents.Files = slices.Concat(held.Files, batch.sums())
	return step, nil
}

// otherHomeError advises RenameHome only if that would not merge the keys of two homes.
func (r *wantedRecord) otherHomeError(ctx context.Context, storedHome string) error {
	where := "a home that was not named"
	if storedHome != "" {
		where = strconv.Quote(storedHome)
	}
	advice := "for a record of its own in the other home, use a new key"
	if r.client.mayBeOneHome(ctx, storedHome, r.want.Home) {
		advice += fmt.Sprintf("; only if these are two names of one home, call Client.RenameHome(ctx, %q, %q)",
			storedHome, r.want.Home)
	}
	return transport.Invalid("home is %q, but the record is in %s, and no tool can move it: %s",
		r.want.Home, where, advice)
}

// fileSet is some of a record's files, each with its hash.
type fileSet struct {
	attachments []Attachment
	hashes      []content.File
}

// filesNotIn returns the record's files whose SHA-256 is not in attached. Files with equal content count once.
func (r *wantedRecord) filesNotIn(attached []string) fileSet {
	var files fileSet
	seen := slices.Clone(attached)
	for i, file := range r.want.Files {
		if !slices.Contains(seen, file.SHA256) {
			seen = append(seen, file.SHA256)
			files.attachments = append(files.attachments, r.files[i])
			files.hashes = append(files.hashes, file)
		}
	}
	return files
}

func (s fileSet) count() int { return len(s.hashes) }

func (s fileSet) first(limit int) fileSet {
	count := min(limit, s.count())
	return fileSet{attachments: s.attachments[:count], hashes: s.hashes[:count]}
}

func (s fileSet) sums() []string {
	var sums []string
	for _, file := range s.hashes {
		sums = append(sums, file.SHA256)
	}
	return sums
}
