// The parts of DSH that the plugin uses. Importing the host's own packages would tie it to one version.

export interface Block {
  type: string;
  text?: string;
}

export interface Message {
  id: string;
  role: string;
  content: Block[];
  source?: { kind: string; senderSessionId?: string; [detail: string]: unknown };
}

export interface Session {
  id: string;
  header: { version: number; cwd?: string; origin?: string; parentSession?: string };
}

export type SessionEvent = { time: number } & (
  | { type: 'turn/start' }
  | { type: 'user/message'; data: Message }
  | { type: 'assistant/message'; data: { message: Message } }
  | { type: 'turn/end'; data: { reason?: { kind: string } } }
  | { type: 'compaction/end'; data: { error?: string } }
);

export interface Invocation {
  agent?: { session: Session };
  signal?: AbortSignal;
}

export interface Step {
  agent: { session: Session };
  messages: Message[];
  step: number;
  signal?: AbortSignal;
}

export interface Decision {
  kind: string;
  messages: Message[];
}

export interface Tool {
  name: string;
  description: string;
  parameters: object;
  output: { schema: object; render(args: unknown, value: any): Block[] };
  execute(args: unknown, invocation: Invocation): Promise<unknown>;
}

export interface Command {
  name: string;
  description: string;
  input: { hint: string };
  handler(
    invocation: Invocation & { rawInput: string },
  ): Promise<{ kind: 'success' | 'error'; text: string }>;
}

export interface Route {
  path: string;
  methods: string[];
  requestBody: 'buffered';
  fetch(request: Request): Promise<Response>;
}

export interface Context {
  /** `fetch` holds the routes that need the host's login. */
  connection?: { fetch?: { register(route: Route): unknown } };
  tools: { register(tool: Tool): unknown };
  commands: { register(command: Command): unknown };
  systemPrompt: { section(section: { name: string; order: number; text: string }): unknown };
  effect(start: () => () => Promise<void>): unknown;
  inject(services: string[], use: (ctx: Context) => void): unknown;
  get(service: 'dshHomePath'): ((...parts: string[]) => string) | undefined;
  get(service: 'sessions'): { get(id: string): Session | undefined } | undefined;
  get(service: 'workingDirectory'): { get(session: Session): string | undefined } | undefined;
  on(
    event: 'agent/pre-step',
    listener: (step: Step, next: () => Promise<Decision>) => Promise<Decision>,
  ): unknown;
  on(event: 'session/event', listener: (session: Session, event: SessionEvent) => void): unknown;
  on(
    event: 'session/created' | 'session/disposed' | 'session/flush',
    listener: (session: Session) => unknown,
  ): unknown;
}
