package transport

import (
	"context"
	"log/slog"
)

// loggingObserver returns the observer that implements the WithLogger option.
func loggingObserver(logger *slog.Logger) Observer {
	return Observer{
		RateLimited: func(ctx context.Context, event CallEvent) {
			attrs := append(commonAttrs(event), slog.Duration("wait", event.RetryAfter))
			logger.LogAttrs(ctx, slog.LevelWarn, "rate limited", attrs...)
		},
		End: func(ctx context.Context, event CallEvent) {
			level := slog.LevelInfo
			attrs := append(commonAttrs(event),
				slog.String("outcome", string(event.Outcome)),
				slog.Duration("duration", event.Duration),
				slog.Duration("waited", event.Waited),
			)
			if event.ErrorKind != "" {
				level = slog.LevelWarn
				attrs = append(attrs, slog.String("error_kind", event.ErrorKind))
			}
			if event.Replayed {
				attrs = append(attrs, slog.Bool("replayed", true))
			}
			logger.LogAttrs(ctx, level, "call ended", attrs...)
		},
	}
}

func commonAttrs(event CallEvent) []slog.Attr {
	return []slog.Attr{
		slog.String("tool", event.Tool),
		slog.String("correlation_id", event.CorrelationID),
		slog.Int("status", event.StatusCode),
		slog.Int("attempts", event.Attempts),
	}
}
