package casamcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// HandlerOptions are the optional settings of [NewHandler].
type HandlerOptions struct {
	// Token sets further requirements for tokens. By default a token needs an expiry, and no scope.
	Token *auth.RequireBearerTokenOptions

	// Origins lists the other web origins that may call the handler. By default there are none.
	Origins *http.CrossOriginProtection

	// Transport holds the options of go-sdk's HTTP handler. They work as go-sdk documents, with these exceptions:
	//
	//   - Stateless concerns only hosts with a protocol before 2026-07-28, since newer ones never have a session.
	//     With it, any replica can serve those hosts, but they cannot show approval forms.
	//   - A SessionTimeout of zero means 12 hours. A negative one means that sessions never expire.
	//   - PropagateRequestCancellation and DisableLocalhostProtection are always on.
	//   - A session has a GET stream only with JSONResponse or an EventStore, which need it.
	Transport *mcp.StreamableHTTPOptions
}

// NewHandler serves MCP over HTTP. It answers 403 to a request from a foreign web origin, and 401 unless verify
// accepts the bearer token. getServer can choose an account's server with [auth.TokenInfoFromContext].
// opts may be nil.
//
// A host with protocol 2026-07-28 or later is served without a session. An older host gets one, because its forms
// need it. A session lives in this handler's memory, and only the user who opened it can use it. That user is the
// UserID that verify returns. If verify returns none, the handler sets it to a hash of the token.
func NewHandler(
	getServer func(*http.Request) *mcp.Server, verify auth.TokenVerifier, opts *HandlerOptions,
) (http.Handler, error) {
	if getServer == nil || verify == nil {
		return nil, errors.New("casamcp: NewHandler needs a server and a check of tokens")
	}
	opts = cmp.Or(opts, &HandlerOptions{})

	handler := newTransport(getServer, opts.Transport)
	handler = auth.RequireBearerToken(withUserID(verify), opts.Token)(handler)
	handler = withBearerChallenge(handler)
	return checkOrigin(cmp.Or(opts.Origins, http.NewCrossOriginProtection()), handler), nil
}

func checkOrigin(origins *http.CrossOriginProtection, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// net/http allows every GET as harmless, but in MCP a GET opens a session's stream.
		asPost := *r
		asPost.Method = http.MethodPost
		if err := origins.Check(&asPost); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// withUserID gives every accepted token a UserID. go-sdk lets anyone use a session that was opened without one.
func withUserID(verify auth.TokenVerifier) auth.TokenVerifier {
	return func(ctx context.Context, token string, r *http.Request) (*auth.TokenInfo, error) {
		info, err := verify(ctx, token, r)
		if err != nil || info == nil || info.UserID != "" {
			return info, err
		}
		identified := *info // The verifier may return the same pointer for many tokens.
		identified.UserID = fmt.Sprintf("token-sha256:%x", sha256.Sum256([]byte(token)))
		return &identified, nil
	}
}

// withBearerChallenge adds the WWW-Authenticate header that HTTP requires in a 401.
// go-sdk leaves it out when the request has no token and the options name no scope or metadata.
func withBearerChallenge(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(statusEditor{w, func(status int) int {
			if status == http.StatusUnauthorized && w.Header().Get("WWW-Authenticate") == "" {
				w.Header().Set("WWW-Authenticate", "Bearer")
			}
			return status
		}}, r)
	})
}

// statusEditor calls edit just before a response's headers are written, and sends the status that it returns.
type statusEditor struct {
	http.ResponseWriter
	edit func(status int) int
}

func (w statusEditor) WriteHeader(status int) { w.ResponseWriter.WriteHeader(w.edit(status)) }

// Unwrap lets go-sdk flush its event streams through [http.ResponseController].
func (w statusEditor) Unwrap() http.ResponseWriter { return w.ResponseWriter }
