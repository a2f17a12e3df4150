package call

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/docker/go-units"
	"golang.org/x/text/encoding/charmap"

	"github.com/weft/weft/internal/server/access"
	"github.com/weft/weft/internal/server/jobs"
)

// The media types of the bodies that hold parameters.
const (
	FormType   = "application/x-www-form-urlencoded"
	QueryType  = "application/sparql-query"
	UpdateType = "application/sparql-update"
)

// MaxQueryBytes bounds a form or a query from a client that may not write.
const MaxQueryBytes = 16 << 20

// directBodies gives the parameter that a body stands for.
var directBodies = map[string]string{QueryType: "query", UpdateType: "update"}

// BodyType returns the media type of the body and its charset, in lower case.
func (c *Call) BodyType() (mediaType, charset string) {
	contentType := c.Header.Get("Content-Type")
	if contentType == "" || isText(contentType) {
		return contentType, ""
	}
	mediaType, params, _ := mime.ParseMediaType(contentType)
	return mediaType, strings.ToLower(params["charset"])
}

func isText(mediaType string) bool { return mediaType == FormType || directBodies[mediaType] != "" }

// ReadText adds the body of a POST to the parameters if it is a form, a query or an update, and reports
// whether it was.
func (c *Call) ReadText() (bool, error) {
	mediaType, charset := c.BodyType()
	if c.Method != http.MethodPost || !isText(mediaType) {
		return false, nil
	}
	latin1 := charset == "iso-8859-1" // what Apache's HTTP client sends unless told otherwise
	if charset != "" && charset != "utf-8" && charset != "us-ascii" && !latin1 {
		return true, Refuse(http.StatusUnsupportedMediaType, "the body is in %q: send UTF-8", charset)
	}
	body, err := c.ReadAll()
	if err != nil {
		return true, err
	}
	c.bodyText = body
	var params url.Values
	if mediaType != FormType {
		params = url.Values{directBodies[mediaType]: {body}}
	} else if params, err = parseForm(body); err != nil {
		return true, err
	}
	for name, values := range params {
		for _, value := range values {
			if latin1 {
				value, _ = charmap.ISO8859_1.NewDecoder().String(value) // every byte is a character
			}
			c.Params.Add(name, value)
		}
	}
	return true, nil
}

func parseForm(form string) (url.Values, error) {
	// net/url refuses a bare semicolon, which browsers and people leave in queries.
	params, err := url.ParseQuery(strings.ReplaceAll(form, ";", "%3B"))
	if err != nil {
		return nil, Refuse(http.StatusBadRequest, "malformed parameters: %v", err)
	}
	return params, nil
}

// ReadAll returns the body, which must be uncompressed.
func (c *Call) ReadAll() (string, error) {
	if encoding := c.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return "", Refuse(http.StatusUnsupportedMediaType, "send the body uncompressed")
	}
	if 0 <= c.ContentLength && c.ContentLength <= min(heldBytes, c.site.MaxUpdateBytes) {
		body := make([]byte, c.ContentLength)
		_, err := io.ReadFull(c.Body, body)
		return string(body), c.readError(err)
	}
	limit := c.site.MaxUpdateBytes
	if err := c.Require(access.Write); errors.Is(err, access.ErrToken) && MaxQueryBytes < c.ContentLength && c.ContentLength <= limit {
		return "", err // Many clients send their password only after a challenge.
	} else if err != nil {
		limit = min(limit, MaxQueryBytes)
	}
	body := &bufferedBody{site: c.site}
	c.cleanup = append(c.cleanup, func() { c.site.buffered.Add(-body.charged) })
	err := c.copyBody(body, limit)
	return body.text.String(), err
}

// bufferedBody is a large body in memory. All of those together may take twice the limit of one.
type bufferedBody struct {
	site    *Site
	text    strings.Builder
	charged int64
}

func (b *bufferedBody) Write(p []byte) (int, error) {
	b.charged += int64(len(p))
	if b.site.buffered.Add(int64(len(p))) > 2*max(b.site.MaxUpdateBytes, MaxQueryBytes) {
		return 0, jobs.ErrBusy
	}
	return b.text.Write(p)
}

// copyBody copies the body, for as long as its pieces keep coming and the job lasts.
func (c *Call) copyBody(to io.Writer, limit int64) error {
	tooLarge := Refuse(http.StatusRequestEntityTooLarge, "the body is larger than %s", units.BytesSize(float64(limit)))
	if c.ContentLength > limit {
		return tooLarge
	}
	control, ctx := http.NewResponseController(c.w), c.ctx
	defer onEnd(ctx, func() { _ = control.SetReadDeadline(longAgo) })()
	for copied := int64(0); copied <= limit; {
		if _ = control.SetReadDeadline(time.Now().Add(c.stall)); ctx.Err() != nil {
			return ctx.Err()
		}
		n, err := io.CopyN(to, bodyReader{c}, min(pieceBytes, limit+1-copied))
		if copied += n; err == io.EOF { //nolint:errorlint // CopyN returns it as it is
			// The server reads on, to notice a client that leaves, and would take a timeout for that.
			_ = control.SetReadDeadline(time.Time{})
			return nil
		} else if err != nil {
			return err
		}
	}
	return tooLarge
}

// bodyReader tells the failures of the client from those of the writer that it is copied to.
type bodyReader struct{ c *Call }

func (r bodyReader) Read(p []byte) (int, error) {
	n, err := r.c.Body.Read(p)
	if !errors.Is(err, io.EOF) {
		err = r.c.readError(err)
	}
	return n, err
}

func (c *Call) readError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(context.Cause(c.ctx), jobs.ErrCancelled) || errors.Is(context.Cause(c.ctx), context.DeadlineExceeded):
		return context.Cause(c.ctx)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return Refuse(http.StatusRequestTimeout, "the body arrives too slowly")
	default:
		return Refuse(http.StatusBadRequest, "cannot read the body: %v", err)
	}
}
