package federation

import (
	"context"
	"io"
	"net/http"
	"net/url"
)

// Response is a document that is being downloaded.
type Response struct {
	URL         *url.URL // after redirects
	ContentType string
	Body        io.Reader
}

// Get downloads a document under the same allowlist and limits as a query, and passes it to read.
func (c *Client) Get(ctx context.Context, address, accept string, read func(Response) error) error {
	call, cancel := context.WithTimeout(ctx, c.opts.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(call, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", accept)
	response, err := c.send(request)
	if err == nil {
		defer response.Body.Close()
		final := *response.Request.URL
		final.User = nil // It becomes the base of the document's IRIs.
		err = read(Response{&final, response.Header.Get("Content-Type"), response.Body})
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return c.nameLimit(call, err)
}
