package peers

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/go-resty/resty/v2"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/peers/stock"
	"github.com/casa-sdk/casa-go/internal/spec"
)

const key = "peers_0123456789abcdef"

// sender makes a call, and returns nil if the response had ok:true.
type sender func(context.Context, call) error

// peer makes one kind of client. If hc is nil, the client uses its default transport.
type peer struct {
	name    string
	connect func(tb testing.TB, url string, hc *http.Client) sender
}

var (
	unpaced  = sdkWith(casa.WithoutRateLimit())
	netHTTP  = peer{"nethttp", viaNetHTTP}
	openAI   = peer{"openai", viaOpenAI}
	floor    = peer{"floor", viaFloor}
	allPeers = []peer{netHTTP, {"stock", viaStock}, {"resty", viaResty}, openAI}
)

const sdkName = "casa"

func sdkWith(opts ...casa.Option) peer {
	return peer{sdkName, func(tb testing.TB, url string, hc *http.Client) sender {
		base := []casa.Option{casa.WithBaseURL(url), casa.WithHTTPClient(hc)}
		client, err := casa.NewClient(key, append(base, opts...)...)
		require.NoError(tb, err)
		return func(ctx context.Context, c call) error {
			files := make([]casa.Attachment, len(c.paths))
			for i, path := range c.paths {
				file, err := casa.FileAttachment(path)
				if err != nil {
					return err
				}
				files[i] = file
			}
			res, err := c.tool.typed(client, ctx, casa.WithAttachments(files...), casa.WithCorrelationID(c.id))
			if err != nil {
				return err
			}
			return res.Err()
		}
	}}
}

// load reads the call's files into memory.
func (c call) load() (gen.ToolCall, error) {
	loaded := gen.ToolCall{Tool: c.tool.name, Args: c.tool.args, CorrelationID: c.id}
	for _, path := range c.paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return loaded, err
		}
		file := gen.Attachment{Filename: filepath.Base(path), MIMEType: "application/pdf", Data: data}
		loaded.Attachments = append(loaded.Attachments, file)
	}
	return loaded, nil
}

// buffered adds the steps that all peers share: reading the files first, and checking ok afterwards.
func buffered(send func(context.Context, gen.ToolCall, *gen.ToolAnswer) error) sender {
	return func(ctx context.Context, c call) error {
		loaded, err := c.load()
		if err != nil {
			return err
		}
		var answer gen.ToolAnswer
		if err := send(ctx, loaded, &answer); err != nil {
			return err
		}
		if answer.OK == nil || !*answer.OK {
			return errors.New("not ok")
		}
		return nil
	}
}

// orDefault gives each peer a pool of its own, with net/http's default settings.
func orDefault(hc *http.Client) *http.Client {
	if hc != nil {
		return hc
	}
	return &http.Client{Transport: http.DefaultTransport.(*http.Transport).Clone()}
}

func post(ctx context.Context, hc *http.Client, url string, body []byte, answer *gen.ToolAnswer) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url+spec.ToolsPath, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+key)
	req.Header.Set("Content-Type", "application/json")
	resp, err := hc.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("status %d", resp.StatusCode)
	}
	return json.Unmarshal(data, answer)
}

// viaFloor shows the least that any client could cost. It encodes only its first call, and then resends those bytes.
func viaFloor(tb testing.TB, url string, hc *http.Client) sender {
	hc = orDefault(hc)
	var encode sync.Once
	var body []byte
	return func(ctx context.Context, c call) error {
		encode.Do(func() {
			loaded, err := c.load()
			require.NoError(tb, err)
			body, err = json.Marshal(loaded)
			require.NoError(tb, err)
		})
		return post(ctx, hc, url, body, &gen.ToolAnswer{})
	}
}

func viaNetHTTP(_ testing.TB, url string, hc *http.Client) sender {
	hc = orDefault(hc)
	return buffered(func(ctx context.Context, call gen.ToolCall, answer *gen.ToolAnswer) error {
		body, err := json.Marshal(call)
		if err != nil {
			return err
		}
		return post(ctx, hc, url, body, answer)
	})
}

func viaStock(tb testing.TB, url string, hc *http.Client) sender {
	client, err := stock.NewClientWithResponses(url, stock.WithHTTPClient(orDefault(hc)),
		stock.WithRequestEditorFn(func(_ context.Context, r *http.Request) error {
			r.Header.Set("Authorization", "Bearer "+key)
			return nil
		}))
	require.NoError(tb, err)
	return buffered(func(ctx context.Context, call gen.ToolCall, answer *gen.ToolAnswer) error {
		resp, err := client.CallToolWithResponse(ctx, call)
		if err == nil && resp.JSON200 != nil {
			*answer = *resp.JSON200
		}
		return err
	})
}

func viaResty(_ testing.TB, url string, hc *http.Client) sender {
	client := resty.NewWithClient(orDefault(hc)).SetBaseURL(url).SetAuthToken(key).SetDisableWarn(true)
	return buffered(func(ctx context.Context, call gen.ToolCall, answer *gen.ToolAnswer) error {
		_, err := client.R().SetContext(ctx).SetBody(call).SetResult(answer).Post(spec.ToolsPath)
		return err
	})
}

// viaOpenAI uses openai-go as a general JSON client, aimed at the test's own server.
func viaOpenAI(_ testing.TB, url string, hc *http.Client) sender {
	client := openai.NewClient(option.WithBaseURL(url), option.WithAPIKey(key), option.WithHTTPClient(orDefault(hc)))
	return buffered(func(ctx context.Context, call gen.ToolCall, answer *gen.ToolAnswer) error {
		return client.Post(ctx, spec.ToolsPath, call, answer)
	})
}
