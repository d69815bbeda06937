import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

type Handler = (input: unknown, ctx: ExtensionContext) => unknown;

/** Stands in for pi, and notes in `seen` everything that reaches the user. */
export function fakePi(mode: ExtensionContext["mode"], answer = false) {
  const seen: string[] = [];
  const handlers = new Map<string, Handler>();
  const ctx = {
    mode,
    hasUI: mode === "tui" || mode === "rpc",
    ui: {
      notify: (text: string, level: string) => seen.push(`${level}: ${text}`),
      confirm(_title: string, text: string) {
        seen.push(`asked: ${text}`);
        return Promise.resolve(answer);
      },
    },
  } as unknown as ExtensionContext;
  const pi = {
    on: (event: string, handler: Handler) => handlers.set(event, handler),
    registerCommand: (name: string, { handler }: { handler: Handler }) => handlers.set(`/${name}`, handler),
    sendMessage: ({ content }: { content: string }) => seen.push(`shared: ${content}`),
  } as unknown as ExtensionAPI;
  return { pi, ctx, seen, fire: (name: string, input?: unknown) => handlers.get(name)?.(input, ctx) };
}
