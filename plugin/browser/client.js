/** In DSH's page: the sidebar's Memory button, and the dialog that frames the panel. The host loads it as a classic script. */

window.__ModuleLoader__.load({
  id: 'dsh-memloft',
  factory(fromHost) {
    const { createElement: h, useEffect, useRef, useState, useSyncExternalStore } = fromHost('react');

    const PAGE = '/api/memloft/index.html';
    const OPEN = 'memloft:open';
    const STARS =
      'M2.7 14.5a2.3 2.3 0 1 0 4.6 0a2.3 2.3 0 1 0-4.6 0M7.2 4.8a1.8 1.8 0 1 0 3.6 0a1.8 1.8 0 1 0-3.6 0' +
      'M13.3 12a2 2 0 1 0 4 0a2 2 0 1 0-4 0M5.9 12.3l2.4-5.8M10.2 6.2l3.8 4.2M7.3 14l6-1.5';
    const CROSS = 'M5 5l10 10M15 5 5 15';
    const STYLE = `
      .memloft-button { display: flex; align-items: center; gap: 8px; width: 100%; height: 40px; padding: 0 8px;
        border: 0; border-radius: 12px; background: none; color: var(--dsw-alias-label-primary, inherit);
        font: inherit; font-size: 14px; white-space: nowrap; cursor: pointer; }
      .memloft-button:hover { background: var(--dsw-alias-interactive-bg-hover, #8882); }
      .memloft-button.memloft-square { justify-content: center; width: 36px; height: 36px; padding: 0; }
      .memloft-dialog { width: min(1320px, 100vw - 48px); height: min(900px, 100dvh - 48px); max-width: none;
        max-height: none; margin: auto; padding: 0; overflow: hidden; border: 1px solid #8883; border-radius: 20px;
        background: var(--dsw-alias-bg-base, Canvas); box-shadow: 0 24px 64px #0004;
        color: var(--dsw-alias-label-primary, inherit); pointer-events: auto; }
      .memloft-dialog::backdrop { background: #0006; }
      .memloft-dialog iframe { display: block; width: 100%; height: 100%; border: 0; }
      .memloft-dialog > .memloft-button { position: absolute; top: 10px; right: 12px; }
      .memloft-dialog p { max-width: 520px; margin: 30vh auto 0; padding: 0 24px; font-size: 14px; line-height: 1.6;
        text-align: center; overflow-wrap: anywhere; white-space: pre-line; }
      @media (max-width: 759px) { .memloft-dialog { width: 100vw; height: 100dvh; border: 0; border-radius: 0; } }`;

    /** @param {string} path */
    function icon(path) {
      const pen = { fill: 'none', stroke: 'currentColor', strokeWidth: 1.25, strokeLinecap: 'round' };
      return h(
        'svg',
        { width: 18, height: 18, viewBox: '0 0 20 20', 'aria-hidden': true, ...pen },
        h('path', { d: path }),
      );
    }

    /** @param {BrowserContext} ctx */
    function apply(ctx) {
      const changes = new EventTarget();
      let isOpen = sessionStorage.getItem(OPEN) === 'true'; // so that a reload comes back to it
      const looks = () => ({
        theme: ctx.theme.getTheme().active.colorScheme,
        lang: ctx.locale.getLocale().active.startsWith('zh') ? 'zh' : 'en',
      });
      /** @param {string} english @param {string} chinese */
      const t = (english, chinese) => (looks().lang === 'zh' ? chinese : english);

      /** @param {boolean} open */
      function show(open) {
        isOpen = open;
        sessionStorage.setItem(OPEN, String(open));
        changes.dispatchEvent(new Event('change'));
      }

      /** @param {() => void} onChange */
      function subscribe(onChange) {
        changes.addEventListener('change', onChange);
        return () => changes.removeEventListener('change', onChange);
      }
      const useChanges = () => useSyncExternalStore(subscribe, () => `${isOpen} ${looks().lang}`);

      function passOnLooks() {
        // It reaches the panel, and a graph in a window of its own.
        const channel = new BroadcastChannel('memloft');
        channel.postMessage(looks());
        channel.close();
        show(isOpen);
      }

      /** @returns {Promise<string>} why the panel cannot be shown, or nothing if it can */
      async function findObstacle() {
        const response = await fetch(PAGE).catch(() => null);
        if (!response) return t('DSH does not answer.', '无法连接 DSH。');
        if (response.status === 503) {
          return `${t('The memory engine is not ready.', '记忆引擎尚未就绪。')}\n${await response.text()}`;
        }
        if (response.status === 401) return t('Sign in to DSH again.', '请重新登录 DSH。');
        // A host without the route may answer with its own page.
        if (response.ok && response.headers.has('Content-Security-Policy')) return '';
        return t(
          'This DSH has no signed-in routes for plugins, so the panel is not served here.\nRun “memloft panel” in a terminal.',
          '此版本的 DSH 不为插件提供需要登录的路由，因此无法在这里显示面板。\n请在终端运行 memloft panel。',
        );
      }

      /** @param {{wide: boolean}} props */
      function Button({ wide }) {
        useChanges();
        const label = t('Memory', '记忆');
        const className = wide ? 'memloft-button' : 'memloft-button memloft-square';
        const described = { 'aria-label': label, 'aria-haspopup': 'dialog', title: wide ? undefined : label };
        return h(
          'button',
          { type: 'button', className, ...described, onClick: () => show(true) },
          icon(STARS),
          wide && label,
        );
      }

      function Dialog() {
        const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
        const [obstacle, setObstacle] = useState(/** @type {string | null} */ (null));
        const [address] = useState(`${PAGE}?${new URLSearchParams(looks())}`);
        const close = () => dialog.current?.close();
        useEffect(() => {
          dialog.current?.showModal();
          void findObstacle().then(setObstacle);
          /** @param {MessageEvent} event */
          const onMessage = ({ origin, data }) =>
            origin === location.origin && data === 'memloft:close' && close();
          addEventListener('message', onMessage);
          return () => removeEventListener('message', onMessage);
        }, []);
        const title = t('Memory', '记忆');
        const onClick = (/** @type {Event} */ event) =>
          event.target === dialog.current && !obstacle && close();
        const onLoad = (/** @type {{target: HTMLElement}} */ event) => event.target.focus();
        const closing = { 'aria-label': t('Close the panel', '关闭面板'), onClick: close };
        return h(
          'dialog',
          {
            ref: dialog,
            className: 'memloft-dialog',
            'aria-label': title,
            onClose: () => show(false),
            onClick,
          },
          obstacle === ''
            ? h('iframe', { src: address, title, onLoad })
            : h('p', { role: 'status' }, obstacle),
          h(
            'button',
            { type: 'button', className: 'memloft-button memloft-square', ...closing },
            icon(CROSS),
          ),
        );
      }

      function Overlay() {
        useChanges();
        return [h('style', { key: 'style' }, STYLE), isOpen && h(Dialog, { key: 'dialog' })];
      }

      ctx.on('theme/change', passOnLooks);
      ctx.on('locale/change', passOnLooks);
      for (const [name, component] of Object.entries({
        'sidebar.footer.action': Button,
        'shell.overlay': Overlay,
      })) {
        ctx.slots.inject(name, () => ctx.slots.register({ name, id: 'memloft', order: 50 }, component));
      }
    }

    return { inject: ['slots', 'theme', 'locale'], apply };
  },
});
