package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/hosts"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
)

// Live tries each probe once on the default workspace. Its findings name only
// methods, fields and Slack's error codes.
func Live(ctx context.Context, teams *team.Registry) (findings []hosts.Finding, err error) {
	t, err := teams.Team("")
	if err != nil {
		return nil, err
	}
	if err := t.NeedLogin("checking Slack's answers"); err != nil {
		return nil, err
	}
	own, found := appTokens, map[string]string{}
	if t.Account.Kind == account.Session {
		own = sessions
	}
	for _, p := range probes {
		if p.logins != everyLogin && p.logins != own {
			continue
		}
		finding, err := p.try(ctx, t.Slack, found)
		// A download is also turned away for want of a scope, and the next call tells.
		if findings = append(findings, finding); fault.Is(err, fault.AuthFailed) && p.method != download {
			break
		}
	}
	return findings, ctx.Err()
}

func (p probe) try(ctx context.Context, client *slack.Client, found map[string]string) (hosts.Finding, error) {
	args, lacking := p.filledIn(found)
	if lacking != "" {
		return hosts.Finding{Name: p.method, Detail: "not tried, as no " + lacking + " was found"}, nil
	}
	answer, err := p.ask(ctx, client, args)
	switch code := slack.Code(err); {
	case slack.Refused(err) && !slack.Bypassed(err) && code != "missing_scope":
		return hosts.Finding{Name: p.method, Detail: "not offered to this login (" + code + ")"}, err
	case p.mayMiss && fault.Is(err, fault.NotFound):
	case err != nil:
		return hosts.Finding{Name: p.method, Detail: cmp.Or(code, string(fault.From(err).Code)), Fix: "run `slackhand doctor`"}, err
	}
	for name, path := range p.finds {
		found[name] = cmp.Or(answer.Get(path).Str, found[name])
	}
	return p.compare(answer), nil
}

// filledIn returns the arguments, or the name of a value that they need and no probe has found.
func (p probe) filledIn(found map[string]string) (args slack.Args, lacking string) {
	template, _ := json.Marshal(p.args) // plain data, as is what is made of it
	_ = json.Unmarshal([]byte(os.Expand(string(template), func(name string) string {
		value, _ := json.Marshal(found["$"+name])
		if found["$"+name] == "" {
			lacking = name
		}
		return string(value[1 : len(value)-1])
	})), &args)
	return args, lacking
}

func (p probe) ask(ctx context.Context, client *slack.Client, args slack.Args) (answer gjson.Result, err error) {
	ctx, cancel := context.WithTimeout(ctx, slackPatience)
	defer cancel()
	switch method, onEdge := strings.CutPrefix(p.method, "edge/"); {
	case onEdge:
		return client.Edge(ctx, method, args)
	case method == download:
		response, err := client.Download(ctx, fmt.Sprint(args["address"]))
		if err != nil {
			return answer, err
		}
		return answer, response.Body.Close()
	case method == websocket:
		if err = client.Listen(ctx, func(event gjson.Result) { answer = event; cancel() }); answer.Exists() {
			err = nil
		}
		return answer, err
	}
	return client.Call(ctx, p.method, args)
}

func (p probe) compare(answer gjson.Result) hosts.Finding {
	var missing []string
	paths, unchecked := strings.Fields(p.shape), 0
	for _, path := range paths {
		if list, _, inList := strings.Cut(path, ".0."); inList && answer.Get(list).IsArray() && answer.Get(list+".#").Int() == 0 {
			unchecked++
		} else if !answer.Get(path).Exists() {
			missing = append(missing, path)
		}
	}
	if len(missing) > 0 {
		return hosts.Finding{Name: p.method, Detail: "the answer lacks " + strings.Join(missing, ", "), Fix: "report this to slackhand's maintainers"}
	}
	if len(paths) == 0 {
		return hosts.Finding{Name: p.method, Detail: "answered"}
	}
	return hosts.Finding{Name: p.method, Detail: fmt.Sprintf("%d of %d fields seen", len(paths)-unchecked, len(paths))}
}
