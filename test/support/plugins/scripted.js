import { closedObject, definePlugin } from 'pawl/plugin';

/** A polled source whose every page and listing is whatever a test's own server answers. */
export default definePlugin({
  sources: [
    {
      name: 'scripted',
      description: 'Asks the test.',
      configSchema: closedObject({ url: { type: 'string' } }, ['url']),
      describe: ({ url }) => ({ references: [], identity: url, pace: 'polled', listsKeys: true }),
      open({ url }) {
        const ask = async (path, cursor) => {
          const response = await fetch(url + path, { method: 'POST', body: JSON.stringify({ cursor }) });
          if (!response.ok) throw new Error(`it answered ${response.status}`);
          return response.json();
        };
        return {
          pullKeys: ({ cursor }) => ask('/keys', cursor),
          async pull({ cursor }) {
            const page = await ask('/items', cursor);
            return { ...page, items: page.items.map((item) => ({ change: item.change, load: () => item })) };
          },
          close: async () => {},
        };
      },
    },
  ],
});
