package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/toolcall"
)

// verify checks that a request is unaltered and belongs to the client's account. It returns the request's arguments.
func (ts *Toolset) verify(req Request) (spec.Args, error) {
	if req.Version < 1 || req.Version > requestVersion {
		return nil, fmt.Errorf("the request has version %d, and this release reads versions 1 to %d",
			req.Version, requestVersion)
	}
	var args spec.Args
	err := json.Unmarshal(req.Args, &args)
	if err != nil || req.digest(args) != req.Digest {
		return nil, errors.New("the request was altered after it was prepared")
	}
	namesAccount := req.Version > 1
	if namesAccount && !slices.Contains(ts.ledger.AccountHashes(req.ID), req.Account) {
		return nil, ErrOtherAccount
	}
	return args, nil
}

// restore turns a request back into a call, without its files. It fails if this
// toolset's options forbid the call, or if the client would send something other than what was shown.
func (ts *Toolset) restore(req Request) (*checkedCall, error) {
	args, err := ts.verify(req)
	if err != nil {
		return nil, err
	}
	tool, isAllowed := ts.allowed[req.Tool]
	switch {
	case !isAllowed:
		return nil, toolcall.NotOffered(req.Tool)
	case tool.confirm && !req.Confirm:
		return nil, errors.New("the tool needs approval here, and the request was prepared without it")
	case tool.TakesHome() && req.Home == "" && ts.client.Home() != "":
		return nil, errors.New("the request names no home, and this client would add one")
	case len(req.Files) > 0 && !ts.hasScope(casa.ScopeFilesWrite):
		return nil, errors.New("the request has files, and this toolset lacks the scope for them")
	}
	tool.confirm = req.Confirm
	return &checkedCall{offeredTool: tool, args: args}, nil
}
