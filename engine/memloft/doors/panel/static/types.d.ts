// What the engine's panel methods answer. methods.py is the other side.

export type Span = [start: number, end: number];
export type Cursor = [time: number, row: number];
export type Child = Node | string | false | null | undefined;

export interface View {
  element: HTMLElement;
  /** Called whenever the view comes into sight, and when what it shows may have changed. */
  show(): unknown;
  hide?(): void;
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
}

export interface Page {
  rows: ListedMemory[];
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
  history: { id: string; text: string; time: string }[];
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
}

export interface Explanation {
  candidates: Candidate[];
  gate: { open: boolean; confidence: number; threshold: number; reasons: string[] };
  notes: string[];
}

export interface RecalledItem {
  id: string | null;
  place: string | null;
  text: string | null;
  score: number;
  reasons: string[];
  pinned: boolean;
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
}

export type Settings = Record<string, { value: any; source: 'default' | 'stored' | 'process' }>;

export interface Backup {
  name: string;
  time: string;
  reason: string;
  bytes: number;
}

export interface State {
  status: Status;
  settings: Settings;
}

/** One page of the settings. `update` is called again and again, so it redraws only what has changed. */
export interface Section {
  cards: HTMLElement[];
  update?(state: State): void;
}

export interface Forgot {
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
