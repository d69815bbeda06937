package tools

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/mark3labs/mcp-go/server"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/plaintext"
)

// HTTPPath is where ServeStreamable answers.
const HTTPPath = "/mcp"

const minTokenLength = 16

// ListenLoopback refuses an address that another machine could reach.
func ListenLoopback(address string) (net.Listener, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil || !isLoopback(host) {
		return nil, fault.New(fault.Invalid, "%q is not a loopback address with a port", address).Then("use 127.0.0.1:PORT")
	}
	return net.Listen("tcp", address)
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// HTTPToken returns the bearer token in the file, and makes one up if there is no file yet.
func HTTPToken(path string) (string, error) {
	lock, err := config.Lock(path)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		content = []byte(rand.Text() + "\n")
		err = renameio.WriteFile(path, content, config.FileMode)
	}
	token := strings.TrimSpace(plaintext.Decode(content))
	if err == nil && len(token) < minTokenLength {
		err = fault.New(fault.Invalid, "the token in %s is shorter than %d characters", path, minTokenLength).Then("delete the file to get a new one")
	}
	return token, err
}

// ServeStreamable serves Streamable HTTP to clients that hold the token, until ctx ends.
func (s *Server) ServeStreamable(ctx context.Context, listener net.Listener, token string) error {
	routes := http.NewServeMux()
	routes.Handle(HTTPPath, guard(token, server.NewStreamableHTTPServer(s.mcp, server.WithSessionIdleTTL(24*time.Hour))))
	web := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()
	return s.alongside(ctx, func() error {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
}

// guard keeps out other users of the machine, and pages in the user's browser.
func guard(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin, err := url.Parse(r.Header.Get("Origin"))
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		switch {
		case r.Header.Get("Origin") != "" && (err != nil || !isLoopback(origin.Hostname())):
			http.Error(w, "this origin may not call slackhand", http.StatusForbidden)
		case !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1:
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the bearer token whose file `slackhand serve --http` names", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
