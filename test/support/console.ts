import axe from 'axe-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchChromium } from './chromium.js';

/**
 * One Chromium for the tests of a file. Whatever a test does in a page, it also fails on a script error, a breach of
 * the content security policy, a pop-up, or a request to anywhere but intake.
 */
export function useConsole(system) {
  let browser;
  beforeAll(async () => void (browser = await launchChromium()), 600_000);
  afterAll(() => browser?.close());

  return async function open(path, { token = system.token, ...options } = {}) {
    const context = await browser.newContext({
      viewport: { width: 1280, height: 900 },
      reducedMotion: 'reduce',
      ...options,
    });
    const page = await context.newPage();
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(dialog.message()) && dialog.accept());
    page.on(
      'console',
      (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()),
    );
    page.on(
      'request',
      (request) => request.url().startsWith(system.intake.url) || faults.push(request.url()),
    );
    onTestFinished(async ({ task }) => {
      if (task.result?.state === 'fail') console.error(await page.locator('body').innerText());
      await context.close();
      expect(faults).toEqual([]);
    });
    const view = new View(page, system.intake.url);
    if (token) await page.goto(`${system.intake.url}/#token=${token}`);
    await view.go(path);
    return view;
  };
}

class View {
  constructor(
    readonly page,
    readonly url,
  ) {}

  async go(path) {
    await this.page.goto(`${this.url}/#${path}`);
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: typeof name === 'string' });
  }

  link(name) {
    return this.page.getByRole('link', { name, exact: typeof name === 'string' });
  }

  panel(name) {
    return this.page.getByRole('region', { name, exact: typeof name === 'string' });
  }

  get dialog() {
    return this.page.getByRole('dialog').last();
  }

  /** Waits until the text is on the page, or within a part of it. */
  sees(text, within = this.page) {
    return within.getByText(text).first().waitFor();
  }

  /** Presses a button, and then the one that confirms. */
  async confirm(name, verb = name) {
    await this.button(name).click();
    await this.dialog.getByRole('button', { name: verb, exact: true }).click();
  }

  /** Types at the end of the editor's line that holds a text. */
  async typeAfter(line, text) {
    await this.page.locator('.cm-line', { hasText: line }).first().click();
    await this.page.keyboard.press('End');
    await this.page.keyboard.insertText(text);
  }

  /** The serious and critical findings of axe, and any sideways scrolling. */
  async barriers() {
    await this.page.locator('[aria-busy=true]').first().waitFor({ state: 'detached' });
    if (!(await this.page.evaluate(() => 'axe' in window))) await this.page.evaluate(axe.source);
    return this.page.evaluate(async () => {
      await Promise.allSettled(
        document
          .getAnimations()
          .filter(({ effect }) => effect.getTiming().iterations !== Infinity)
          .map(({ finished }) => finished),
      );
      const { violations } = await window.axe.run({ resultTypes: ['violations'] });
      const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
      const found = serious.flatMap(({ id, nodes }) =>
        nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
      );
      return document.documentElement.scrollWidth > innerWidth ? [...found, 'wider than the window'] : found;
    });
  }
}
