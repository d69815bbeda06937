/** One of the panel's own words. */
interface Verb {
  /** The slackhand command that it runs, before the user's further words. */
  command: string[];
  usage?: string;
  summary: string;
}

/** The panel's words, in the order of its help. */
export const VERBS = new Map<string, Verb>([
  ["status", { command: ["status"], summary: "workspaces, logins and archives" }],
  ["unread", { command: ["unread"], summary: "mentions and unread messages" }],
  ["login", { command: ["login"], usage: "[--oauth]", summary: "sign in, in a browser" }],
  ["logout", { command: ["logout"], usage: "[NAME]", summary: "sign out, keeping the archive" }],
  ["workspaces", { command: ["workspaces"], usage: "[use NAME]", summary: "list them, or choose the default" }],
  ["test", { command: ["doctor", "--live"], summary: "try the login against Slack, reading only" }],
  ["doctor", { command: ["doctor"], summary: "check the installation" }],
  ["tools", { command: ["tools"], usage: "[refresh]", summary: "the tools that the agent has" }],
  ["config", { command: ["config"], usage: "get|set|reset [KEY] [VALUE]", summary: "settings" }],
  ["paths", { command: ["config", "paths"], summary: "where things are kept" }],
]);

/** What a word means when nothing follows it. */
const BARE = new Map([
  ["tools", "list"],
  ["config", "get"],
]);

/** Turns the text after /slack into a command's arguments; help gives none. */
export function parse(typed: string): string[] {
  const [first = "status", ...rest] = words(typed);
  const word = first.toLowerCase();
  if (["help", "--help", "-h"].includes(word)) return [];
  const verb = VERBS.get(word);
  if (!verb) return read(first, rest);
  const implied = BARE.get(word);
  return [...verb.command, ...(implied && rest.length === 0 ? [implied] : rest)];
}

function read(target: string, rest: string[]): string[] {
  const [extent = "", ...flags] = rest;
  if (/^\d+\.\d+$/.test(extent)) return ["read", `${target}/${extent}`, ...flags];
  if (/^\d+$/.test(extent)) return ["read", target, "--limit", extent, ...flags];
  return ["read", target, ...rest];
}

/** Splits at spaces, except inside quotes that enclose a whole word. */
function words(typed: string): string[] {
  return Array.from(typed.matchAll(/(["'])(.*?)\1(?=\s|$)|\S+/g), (match) => match[2] ?? match[0]);
}

/** The text of /slack help. */
export function help(): string {
  const rows: [string, string][] = [
    ["CHANNEL [COUNT]", "read a channel or @person into this conversation"],
    ["CHANNEL TS", "read a thread"],
    ...Array.from(VERBS, ([word, { usage = "", summary }]): [string, string] => [`${word} ${usage}`, summary]),
  ];
  const width = Math.max(...rows.map(([form]) => form.length));
  const lines = rows.map(([form, summary]) => `/slack ${form.padEnd(width)}  ${summary}`);
  return [...lines, "For a channel named like one of these words, write #status."].join("\n");
}
