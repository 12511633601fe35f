package main

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/casa-sdk/casa-go/casa"
)

// step is one write.
type step struct {
	key    string // its name in the journal
	parent string // the key of the step whose id it needs, if any
	send   sender
}

type sender func(ctx context.Context, c *casa.Client, parentID string, label casa.CallOption) (*casa.Result, error)

// key is part of the journal's format: if it changed, every house would be imported again.
func key(kind string, names ...string) string {
	for _, name := range names {
		kind += "/" + keyEscaper.Replace(strings.ToLower(strings.Join(strings.Fields(name), " ")))
	}
	return kind
}

var keyEscaper = strings.NewReplacer("%", "%25", "/", "%2F")

// load checks a folder's house, and returns its steps with parents first.
func load(folder fs.FS) ([]step, error) {
	data, err := fs.ReadFile(folder, "house.json")
	if err != nil {
		return nil, err
	}
	h, err := parseHouse(data)
	if err != nil {
		return nil, err
	}
	p := planner{folder: folder, lines: map[string]int{}}
	p.check(len(h.Floors)+len(h.Appliances) > 0, 1, "there are no floors and no appliances")
	for _, f := range h.Floors {
		p.floor(f)
	}
	for _, a := range h.Appliances {
		p.appliance(a)
	}
	return p.steps, errors.Join(p.problems...)
}

type planner struct {
	folder   fs.FS
	steps    []step
	lines    map[string]int // where each key was first seen
	problems []error
}

func (p *planner) add(key, parent string, send sender) {
	p.steps = append(p.steps, step{key, parent, send})
}

func (p *planner) check(ok bool, line int, format string, args ...any) {
	if !ok {
		p.problems = append(p.problems, errorAt(line, format, args...))
	}
}

// claim checks the last of the names, and returns the entry's key.
func (p *planner) claim(line int, kind string, names ...string) string {
	k, name := key(kind, names...), names[len(names)-1]
	p.check(!strings.ContainsFunc(name, unicode.IsControl), line, "the name %q has a control character", name)
	if strings.TrimSpace(name) == "" {
		p.check(false, line, "this %s has no name", kind)
	} else if first, taken := p.lines[k]; taken {
		p.check(false, line, "the %s %q is also on line %d; give each its own name", kind, name, first)
	} else {
		p.lines[k] = line
	}
	return k
}

func (p *planner) floor(f floor) {
	floorKey := p.claim(f.line, "floor", f.Name)
	p.add(floorKey, "", func(ctx context.Context, c *casa.Client, _ string, label casa.CallOption) (*casa.Result, error) {
		return c.CreateFloor(ctx, f.CreateFloorArgs, label)
	})
	for _, r := range f.Rooms {
		p.check(r.FloorID == "", r.line, `leave "floor_id" out: the import fills in ids`)
		p.check(r.Type == "" || r.Type.Valid(), r.line, "%q is not a room type; see RoomType in docs/tools.md", r.Type)
		p.add(p.claim(r.line, "room", f.Name, r.Name), floorKey, func(ctx context.Context, c *casa.Client, id string, label casa.CallOption) (*casa.Result, error) {
			r.FloorID = id
			return c.CreateRoom(ctx, r.CreateRoomArgs, label)
		})
	}
}

func (p *planner) appliance(a appliance) {
	itemKey := p.claim(a.line, "appliance", a.Name)
	p.add(itemKey, "", func(ctx context.Context, c *casa.Client, _ string, label casa.CallOption) (*casa.Result, error) {
		return c.CreateInventoryItem(ctx, a.CreateInventoryItemArgs, label)
	})
	if w := a.Warranty; w != nil {
		p.check(w.CreateWarrantyArgs != casa.CreateWarrantyArgs{}, w.line, "the warranty is empty; fill it in or leave it out")
		p.check(w.ItemID == "", w.line, `leave "item_id" out: the import fills in ids`)
		p.check(w.Type == "" || w.Type.Valid(), w.line, "%q is not a warranty type; see WarrantyType in docs/tools.md", w.Type)
		p.check(w.EndDate.IsZero() || !w.EndDate.Before(w.StartDate.Time), w.line, "the warranty ends before it starts")
		p.add(key("warranty", a.Name), itemKey, func(ctx context.Context, c *casa.Client, id string, label casa.CallOption) (*casa.Result, error) {
			w.ItemID = id
			return c.CreateWarranty(ctx, w.CreateWarrantyArgs, label)
		})
	}
	if a.Receipt == "" {
		return
	}
	name := path.Clean(filepath.ToSlash(a.Receipt))
	if !fs.ValidPath(name) {
		p.check(false, a.line, "the receipt of %q must be a path within the folder, not %q", a.Name, a.Receipt)
		return
	}
	file, err := casa.FSAttachment(p.folder, name)
	p.check(err == nil, a.line, "the receipt of %q: %v", a.Name, err)
	// It could go with the appliance's own call, but then one added later would never be sent.
	p.add(key("receipt", a.Name), itemKey, func(ctx context.Context, c *casa.Client, id string, label casa.CallOption) (*casa.Result, error) {
		return c.AttachFile(ctx, casa.AttachFileArgs{TargetType: casa.TargetTypeItem, TargetID: id}, label, casa.WithAttachments(file))
	})
}
