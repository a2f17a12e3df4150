package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// s3 keeps objects below a prefix of an S3 bucket.
type s3 struct {
	client minio.Core
	bucket string
	prefix string // empty, or with a slash at its end
	stall  time.Duration
}

// pageSize is the most names that S3 lists, or deletes, in one request.
const pageSize = 1000

// Endpoint returns the URL that s3:// addresses are served at.
func Endpoint() string {
	return cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com")
}

func openS3(bucket, prefix string) (Bucket, error) {
	endpoint, err := url.Parse(Endpoint())
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("AWS_ENDPOINT_URL must look like https://host or http://host:port")
	}
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	if os.Getenv("WEFT_S3_ROLE") == "true" { // This one calls the machine's metadata service.
		providers = append(providers, &credentials.IAM{})
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds: credentials.NewChainCredentials(providers), Secure: endpoint.Scheme == "https",
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")), MaxRetries: 4,
	})
	if err != nil {
		return nil, fmt.Errorf("AWS_ENDPOINT_URL: %w", err)
	}
	if prefix != "" {
		prefix += "/"
	}
	return &s3{client: *client, bucket: bucket, prefix: prefix, stall: stallTime}, nil
}

func (b *s3) URL() string { return strings.TrimSuffix("s3://"+b.bucket+"/"+b.prefix, "/") }

// Put leaves it to the client to send more than 16 MiB in parts, and to repeat those that fail.
func (b *s3) Put(ctx context.Context, name string, content io.ReaderAt, size int64) error {
	// Nothing is seen to move while buffers drain, or while S3 joins the parts.
	stall := min(b.stall+writeTime(size), 5*time.Minute)
	return b.try(ctx, name, stall, func(ctx context.Context, moved progress) error {
		_, err := b.client.Client.PutObject(ctx, b.bucket, b.prefix+name, io.NewSectionReader(content, 0, size), size, minio.PutObjectOptions{Progress: moved})
		return err
	})
}

func (b *s3) Get(ctx context.Context, name string) (content []byte, err error) {
	err = b.get(ctx, name, minio.GetObjectOptions{}, func(body io.Reader, _ int64) (err error) {
		content, err = io.ReadAll(body)
		return err
	})
	return content, err
}

func (b *s3) ReadAt(ctx context.Context, name string, p []byte, offset int64) error {
	var opts minio.GetObjectOptions
	if err := opts.SetRange(offset, offset+int64(len(p))-1); err != nil {
		return err
	}
	return b.get(ctx, name, opts, func(body io.Reader, size int64) error {
		if size != int64(len(p)) {
			return fmt.Errorf("%d bytes came in answer to a request for %d", size, len(p))
		}
		_, err := io.ReadFull(body, p)
		return err
	})
}

func (b *s3) get(ctx context.Context, name string, opts minio.GetObjectOptions, read func(body io.Reader, size int64) error) error {
	return b.try(ctx, name, b.stall, func(ctx context.Context, moved progress) error {
		body, info, _, err := b.client.GetObject(ctx, b.bucket, b.prefix+name, opts)
		if err != nil {
			return err
		}
		defer body.Close()
		return read(io.TeeReader(body, moved), info.Size)
	})
}

func (b *s3) Size(ctx context.Context, name string) (size int64, err error) {
	err = b.try(ctx, name, b.stall, func(ctx context.Context, _ progress) error {
		info, err := b.client.StatObject(ctx, b.bucket, b.prefix+name, minio.StatObjectOptions{})
		size = info.Size
		return err
	})
	return size, err
}

func (b *s3) List(ctx context.Context, prefix string) (objects []Object, err error) {
	err = b.try(ctx, prefix, b.stall, func(ctx context.Context, moved progress) error {
		objects = nil
		add := func(key, upload string) {
			moved()
			objects = append(objects, Object{strings.TrimPrefix(key, b.prefix), upload})
		}
		for o := range b.client.ListObjectsIter(ctx, b.bucket, minio.ListObjectsOptions{Prefix: b.prefix + prefix, Recursive: true}) {
			if o.Err != nil {
				return o.Err
			}
			add(o.Key, "")
		}
		for page := (minio.ListMultipartUploadsResult{IsTruncated: true}); page.IsTruncated; {
			var err error
			if page, err = b.client.ListMultipartUploads(ctx, b.bucket, b.prefix+prefix, page.NextKeyMarker, page.NextUploadIDMarker, "", pageSize); err != nil {
				return err
			}
			for _, upload := range page.Uploads {
				add(upload.Key, upload.UploadID)
			}
		}
		return ctx.Err() // The client ends a cancelled listing as if it were whole.
	})
	return objects, err
}

func (b *s3) Remove(ctx context.Context, objects []Object) error {
	var whole []minio.ObjectInfo
	for _, o := range objects {
		if o.Upload == "" {
			whole = append(whole, minio.ObjectInfo{Key: b.prefix + o.Name})
			continue
		}
		err := b.try(ctx, o.Name, b.stall, func(ctx context.Context, _ progress) error {
			return b.client.AbortMultipartUpload(ctx, b.bucket, b.prefix+o.Name, o.Upload)
		})
		if err != nil && codeOf(err) != minio.NoSuchUpload {
			return err
		}
	}
	for page := range slices.Chunk(whole, pageSize) {
		err := b.try(ctx, "", time.Minute, func(ctx context.Context, _ progress) error {
			results, err := b.client.RemoveObjectsWithIter(ctx, b.bucket, slices.Values(page), minio.RemoveObjectsOptions{})
			if err != nil {
				return err
			}
			for result := range results {
				err = cmp.Or(err, result.Err)
			}
			return cmp.Or(err, ctx.Err())
		})
		if err != nil {
			return err
		}
	}
	return nil
}
