package bridge

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/bridge/agent"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// maxQuestionParts bounds the messages of one permission request.
const maxQuestionParts = 10

// verdict is an approver's press of a button.
type verdict struct {
	user    string
	allowed bool
}

// ask puts a permission request to the approvers, and waits for the first to answer.
func (t *thread) ask(ctx context.Context, speaker string, request agent.Request) bool {
	if t.AutoApprove {
		t.log.Info("allowed by auto_approve", "thread", threadName(t.root), "request", brief(request.Title, 200))
		return true
	}
	id, pressed := rand.Text(), make(chan verdict, 1)
	t.questions.Store(id, pressed)
	defer t.questions.Delete(id)
	at, shown, err := t.postQuestion(ctx, id, speaker, request)
	if err != nil {
		t.log.Error("denied a request that could not be shown", "thread", threadName(t.root), "error", err)
		return false
	}
	_ = t.update(func(s *state) { s.Questions = append(s.Questions, at) })

	var given verdict
	select {
	case given = <-pressed:
		if shown.footer = "Denied by "; given.allowed {
			shown.footer = "Allowed by "
		}
		shown.footer += t.name(ctx, given.user) + "."
	case <-time.After(t.PermissionTimeout):
		shown.footer = fmt.Sprintf("Denied, as nobody answered in %s.", t.PermissionTimeout)
	case <-ctx.Done():
		shown.footer = "No longer needed."
	}
	t.log.Info("permission", "thread", threadName(t.root), "request", brief(request.Title, 200), "outcome", shown.footer)
	t.settling.Go(func() {
		shown.buttons = nil
		sleep(t.chat.ctx, t.chat.second) // a message takes one change a second
		t.takeDown(at, shown)
	})
	return given.allowed
}

func (t *thread) takeDown(at message.Key, rest content) {
	if !errors.Is(t.chat.edit(at, rest), errGaveUp) {
		_ = t.update(func(s *state) {
			s.Questions = slices.DeleteFunc(s.Questions, func(open message.Key) bool { return open == at })
		})
	}
}

// postQuestion shows the whole request, and returns the message that has the buttons.
func (t *thread) postQuestion(ctx context.Context, id, speaker string, request agent.Request) (at message.Key, last content, err error) {
	place, err := t.whereToAsk(ctx, speaker)
	if err != nil {
		return at, last, err
	}
	details := markup.Printable(agent.Redact(request.Title + "\n" + request.Details))
	fence := "```"
	for strings.Contains(details, fence) {
		fence += fence
	}
	// Only the names in this line can be resolved: the rest is code.
	mentions := "@" + strings.Join(t.ApproverUserIDs, ", @")
	composed, _ := markup.Compose(fmt.Sprintf("%s: the agent asks permission.\n%s\n%s\n%s", mentions, fence, strings.TrimSpace(details), fence), markup.Options{
		InertLinks: true,
		Resolve: func(typed string) (markup.Mention, error) {
			return markup.Mention{Kind: markup.Person, ID: typed[1:], Name: typed[1:]}, nil
		},
	})
	if len(composed.Parts) > maxQuestionParts {
		_, _ = t.chat.post(t.root, content{marker: "question-" + id, footer: "A request was denied, as it is too long to show: " + brief(request.Title, 200)})
		return at, last, errors.New("it is too long")
	}

	for i, part := range composed.Parts {
		last = content{marker: "question-" + id + "-" + strconv.Itoa(i), part: part}
		if i == len(composed.Parts)-1 {
			last.buttons = object{"type": "actions", "elements": []object{button("Allow", "primary", id), button("Deny", "danger", id)}}
			last.footer = fmt.Sprintf("For %s. No answer in %s means no.", t.name(ctx, speaker), t.PermissionTimeout)
		}
		if at.TS, err = t.chat.post(place, last); err != nil {
			return at, last, err
		}
	}
	at.Channel = place.Channel
	return at, last, nil
}

func button(label, style, question string) object {
	return object{"type": "button", "text": plainText(label), "style": style, "action_id": strings.ToLower(label), "value": question}
}

// whereToAsk is the thread, or the first approver's DM when no approver is in the thread's conversation.
func (t *thread) whereToAsk(ctx context.Context, speaker string) (message.Key, error) {
	if t.approves(speaker) || !isDM(t.root.Channel) && t.hasApprover(ctx) {
		return t.root, nil
	}
	var opened gjson.Result
	err := t.chat.persist(func(ctx context.Context) (err error) {
		opened, err = t.chat.client.Call(ctx, "conversations.open", slack.Args{"users": t.ApproverUserIDs[0]})
		return err
	})
	return message.Key{Channel: opened.Get("channel.id").Str}, err
}

// hasApprover assumes so where Slack does not say.
func (t *thread) hasApprover(ctx context.Context) bool {
	ctx = slack.WaitUntil(ctx, time.Now().Add(10*time.Second))
	for member, err := range t.chat.list(ctx, "conversations.members", slack.Args{"channel": t.root.Channel}, "members") {
		if err != nil || t.approves(member.Str) {
			return true
		}
	}
	return false
}

// press hands an approver's verdict to its open question. Any other press changes nothing.
func (b *bridge) press(payload gjson.Result) {
	user, action := payload.Get("user.id").Str, payload.Get("actions.0")
	if b.approves(user) {
		if pressed, open := b.questions.LoadAndDelete(action.Get("value").Str); open {
			pressed.(chan verdict) <- verdict{user: user, allowed: action.Get("action_id").Str == "allow"}
		}
		return
	}
	b.log.Info("ignored a button, as its user is no approver", "user", user)
	if b.allows(user) {
		b.tasks.Go(func() {
			_, _ = b.chat.client.Call(slack.WaitUntil(b.ctx, time.Now().Add(10*time.Second)), "chat.postEphemeral", slack.Args{ // a courtesy
				"channel": payload.Get("channel.id").Str, "thread_ts": payload.Get("message.thread_ts").Str,
				"user": user, "text": "Only the bridge's owner can answer this.",
			})
		})
	}
}
