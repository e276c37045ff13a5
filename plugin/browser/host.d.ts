// The parts of DSH's page, and of its React, that client.js uses.

interface HostReact {
  createElement(type: string | Function, props: object, ...children: unknown[]): unknown;
  useEffect(effect: () => () => void, dependencies: unknown[]): void;
  useRef<T>(initial: T): { current: T };
  useState<T>(initial: T): [T, (value: T) => void];
  useSyncExternalStore<T>(subscribe: (onChange: () => void) => () => void, read: () => T): T;
}

interface BrowserContext {
  slots: {
    inject(slot: string, fill: () => unknown): unknown;
    register(entry: { name: string; id: string; order: number }, component: Function): unknown;
  };
  theme: { getTheme(): { active: { colorScheme: 'light' | 'dark' } } };
  locale: { getLocale(): { active: string } };
  on(event: 'theme/change' | 'locale/change', listener: () => void): unknown;
}

interface Window {
  __ModuleLoader__: {
    load(module: {
      id: string;
      factory(require: (name: 'react') => HostReact): { inject: string[]; apply(ctx: BrowserContext): void };
    }): void;
  };
}
