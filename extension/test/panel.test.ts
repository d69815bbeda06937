import assert from "node:assert/strict";
import { test } from "node:test";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Run } from "../binary.ts";
import { registerPanel } from "../panel.ts";
import { parse, VERBS } from "../request.ts";
import { fakePi } from "./pi.ts";

/** Types one /slack command, against a slackhand that echoes its arguments. */
async function slack(typed: string, mode: ExtensionContext["mode"], { answer = false, ok = true } = {}) {
  const { pi, seen, fire } = fakePi(mode, answer);
  const run: Run = (args, options) => {
    options?.onLine?.("open this address", "stderr");
    return Promise.resolve({ ok, text: args.join(" ") });
  };
  registerPanel(pi, run, (text) => seen.push(`printed: ${text}`));
  await fire("/slack", typed);
  return seen;
}

test("each form means one command", () => {
  for (const [typed, args] of Object.entries({
    "": ["status"],
    " Doctor ": ["doctor"],
    paths: ["config", "paths"],
    tools: ["tools", "list"],
    config: ["config", "get"],
    "workspaces use acme": ["workspaces", "use", "acme"],
    "config set login.browser '/opt/My Browser'": ["config", "set", "login.browser", "/opt/My Browser"],
    'config set exclude ["#hr","dm"]': ["config", "set", "exclude", '["#hr","dm"]'],
    operations: ["read", "operations"],
    "operations 20": ["read", "operations", "--limit", "20"],
    "operations 1792500000.000100": ["read", "operations/1792500000.000100"],
    "#status 5 --threads": ["read", "#status", "--limit", "5", "--threads"],
    "@o'brien": ["read", "@o'brien"],
    constructor: ["read", "constructor"],
  })) {
    assert.deepEqual(parse(typed), args, typed);
  }
});

test("what is read joins the conversation, and the rest is only shown", async () => {
  assert.deepEqual(await slack("ops 2", "tui"), ["shared: ```\nread ops --limit 2\n```"]);
  assert.deepEqual(await slack("```", "tui"), ["shared: ````\nread ```\n````"]);
  assert.deepEqual(await slack("ops", "tui", { ok: false }), ["error: read ops"]);
  assert.deepEqual(await slack("status", "tui"), ["info: status"]);
});

test("print mode gets plain text", async () => {
  assert.deepEqual(await slack("ops", "print"), ["printed: read ops\n"]);
});

test("logout asks first", async () => {
  assert.deepEqual((await slack("logout", "tui", { answer: true })).slice(1), ["info: logout --yes"]);
  assert.deepEqual((await slack("logout", "tui")).slice(1), []);
  assert.deepEqual(await slack("logout", "print"), ["printed: logout\n"]);
});

test("login shows its instructions while it waits", async () => {
  assert.equal((await slack("login --oauth", "rpc"))[0], "info: open this address");
});

test("help names every word", async () => {
  const [text = ""] = await slack("help", "tui");
  for (const word of VERBS.keys()) assert.ok(text.includes(`/slack ${word} `), word);
});
