// What the engine's panel methods answer. methods/ is the other side.

export type Span = [start: number, end: number];
export type Cursor = [time: number, row: number];
export type Child = Node | string | false | null | undefined;

export interface View {
  element: HTMLElement;
  /** Called whenever the address changes to, or within, the view. */
  show(): unknown;
  hide(): void;
  /** Called while it is in sight, when what it shows may have changed. */
  refresh(change: Change): unknown;
}

export interface Change {
  /** False if no memory came, went or was reworded, as far as is known. */
  isOfMemories: boolean;
  gone: string[];
}

export interface PanePage {
  element: HTMLElement;
  refresh(): Promise<void>;
  followAddress?(): void;
}

export interface Report {
  state: 'running' | 'cancelling' | 'failed';
  text: string;
  done: number;
  total: number;
}

export interface Pulse {
  stamps: { store: string; memories: string };
  capture: boolean;
  keyIsUnsaved: boolean;
  modelChange: Report | null;
}

export interface Version {
  id: string;
  text: string;
  time: string;
}

export interface Flags {
  pinned: boolean;
  blocked: boolean;
  muted: boolean;
}

export interface ListedMemory extends Flags {
  id: string;
  category: string;
  time: string;
  summary: string;
  highlights: Span[];
  project: string | null;
  rule: boolean;
}

export interface Page {
  rows: (ListedMemory | Hit)[];
  more: boolean;
  next: Cursor | null;
  counts: Record<string, number> | null;
}

export interface Memory extends Flags {
  id: string;
  kind: 'saved' | 'captured';
  text: string;
  time: string;
  tags: string[];
  category: string;
  confidence: number;
  runnersUp: Record<string, number>;
  categoryReasons: string[];
  project: string | null;
  agent: string | null;
  useful: number;
  useless: number;
  merges: number;
  recalls: number;
  history: Version[];
  amendedBy: Version[];
  replacedBy: string | null;
  rule: 'standing' | 'suggested' | 'dismissed' | null;
  origins: { session: string | null; project: string | null; time: string }[];
}

export interface Turn extends Version {
  project: string | null;
  gist: string;
}

export interface Passage {
  memory: Memory;
  /** The memory itself, unless it has been replaced. */
  current: Memory;
  before: Turn[];
  after: Turn[];
}

export interface Given {
  id: string | null;
  place: string | null;
  text: string | null;
  reasons: string[];
}

export interface Exchange {
  time: string;
  kept: Turn | null;
  recalled: Given[];
  whySilent: string | null;
}

export interface PastConversation {
  id: string;
  time: string;
  turns: number;
  opening: string;
  project: string | null;
}

export interface Rule extends Version {
  project: string | null;
  state: 'briefed' | 'no-room' | 'blocked';
}

export interface Suggestion extends Version {
  project: string | null;
  source: 'agent' | 'saved' | 'talk';
}

export interface Overview {
  briefing: { text: string; leftOut: Version[]; room: number };
  budget: number;
  isOn: boolean;
  rules: Rule[];
  suggestions: Suggestion[];
}

export interface NoteSection {
  trail: string[];
  first: number;
  lines: string[];
  linesInNote: number;
  backlinks: { path: string; line: number; text: string }[];
  backlinkCount: number;
}

export interface Hit {
  id: string;
  kind: 'note' | 'memory';
  text: string;
  score: number;
  path?: string;
  line?: number;
  heading?: string;
  category?: string;
  highlights?: Span[];
  project?: string;
  part?: string;
}

export interface Graph {
  nodes: [id: string, category: string, label: string, weight: number, pinned: boolean][];
  edges: [from: number, to: number, strength: number][];
  total: number;
}

export interface Candidate {
  hit: Hit;
  bm25: number;
  cosine: number | null;
  coverage: number;
  reasons: string[];
  injected: boolean;
  outcome: string;
  why: string;
}

export interface Explanation {
  candidates: Candidate[];
  gate: { open: boolean; confidence: number; threshold: number; reasons: string[] };
  notes: string[];
  given: Hit[];
}

export interface RecalledItem {
  id: string | null;
  place: string | null;
  text: string | null;
  score: number;
  reasons: string[];
  briefed: boolean;
}

export interface PastRecall {
  time: string;
  session: string;
  confidence: number | null;
  items: RecalledItem[];
}

export interface Folder {
  path: string;
  state: 'indexing' | 'ready' | 'offline';
  added: boolean;
  exclude: string[];
  files: number;
  chunks: number;
  skipped: { path: string; reason: string }[];
}

export interface Status {
  version: string;
  home: string;
  bytes: number;
  writable: boolean;
  backups: Backup[];
  counts: { memories: number; chunks: number; pendingCaptures: number };
  folders: Folder[];
  model: {
    name: string | null;
    state: 'ready' | 'loading' | 'embedding' | 'broken';
    waiting: number;
    secondsLeft: number | null;
  };
  problems: string[];
  keyReminder: string | null;
}

export type Settings = Record<string, { value: any; source: 'default' | 'stored' | 'process' }>;

export interface BackupCheck {
  path: string;
  ok: boolean;
  memories: number | null;
  problem: string | null;
}

export interface Backup {
  name: string;
  path: string;
  time: string;
  reason: string;
  bytes: number;
}

export interface State {
  status: Status;
  settings: Settings;
  ownExclusions: Record<string, string[]>;
}

/** One page of the settings. `update` is called again and again, so it redraws only what has changed. */
export interface Section {
  cards: HTMLElement[];
  update?(state: State): void;
  /** Fetches what the state does not hold. It is called at first, and when the store or the address changes. */
  refresh?(): unknown;
}

export interface Removed {
  count: number;
  removed: Version[];
  kept: { text: string }[];
  notReached: Forgot['notReached'];
}

export interface Forgot {
  ids: string[];
  copies: string[];
  removed: Version[];
  trimmed: { removed: string[] }[];
  stillSaid: { text: string; path: string | null; line: number | null }[];
  notReached: { path: string; reason: string }[];
}

export interface Quality {
  categories: Record<string, number>;
  memories: number;
  saved: number;
  pinned: number;
  silenced: number;
  neverRecalled: number;
  doubtful: number;
  merges: number;
  useful: number;
  useless: number;
  prompts: number;
  promptsWithRecall: number;
  limit: number;
}
