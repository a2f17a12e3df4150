package objects

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/minio/minio-go/v7"
)

// A request is given up when no byte has moved for stallTime, and is made so many times. The client repeats it
// besides, within each attempt, if it cannot connect or S3 asks for that.
const (
	stallTime = 4 * time.Second
	attempts  = 2
)

// writeTime is the most that writing so many bytes should take.
func writeTime(size int64) time.Duration { return time.Duration(size>>22) * time.Second }

// progress is called when a request has moved on. The client reports an upload by reading from it.
type progress func()

func (p progress) Read(b []byte) (int, error)  { p(); return len(b), nil }
func (p progress) Write(b []byte) (int, error) { return p.Read(b) }

// try makes a request that does no harm if it is repeated. It sets no limit on one that makes progress.
func (b *s3) try(ctx context.Context, name string, stall time.Duration, request func(context.Context, progress) error) (err error) {
	for range attempts {
		if err = watch(ctx, stall, request); err == nil {
			return nil
		}
		if code := codeOf(err); code == minio.NoSuchKey {
			err = fs.ErrNotExist
			break
		} else if code != "" || ctx.Err() != nil {
			break
		}
	}
	return fmt.Errorf("%s/%s: %w", b.URL(), name, err)
}

func watch(ctx context.Context, stall time.Duration, request func(context.Context, progress) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stall, func() { cancel(fmt.Errorf("no answer for %v", stall)) })
	defer watchdog.Stop()
	err := request(ctx, func() { watchdog.Reset(stall) })
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// codeOf returns S3's name for an error, if S3 answered.
func codeOf(err error) string {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	return response.Code
}
