// A tab in which any error of the page fails the test.
import { join } from 'node:path';
import { expect } from '@jest/globals';
import axe from 'axe-core';

const PATIENCE_MS = 90_000;
const WIDE = { width: 1360, height: 800 };
const NARROW = { width: 360, height: 740 };

export class Tab {
  readonly complaints: string[] = [];

  private constructor(
    readonly page,
    readonly origin: string,
  ) {
    page.setDefaultTimeout(PATIENCE_MS);
    page.on('pageerror', (error) => this.complaints.push(error.message));
    page.on('console', (line) => {
      // A refusal is logged as an error, and is a state that the page shows.
      if (line.type() === 'error' && !line.text().startsWith('Failed to load resource'))
        this.complaints.push(line.text());
    });
    page.on('request', (request) => {
      if (!request.url().startsWith(`${origin}/`)) this.complaints.push(`loads ${request.url()}`);
    });
  }

  /** In a profile of its own. */
  static async open(browser, link: string, options = {}) {
    const page = await browser.newPage({ viewport: WIDE, reducedMotion: 'reduce', ...options });
    const tab = new Tab(page, new URL(link).origin);
    await page.goto(link);
    return tab;
  }

  /** As a link in the page does, which costs less than a load. */
  go(path: string) {
    return this.page.evaluate((url) => globalThis.history.pushState(null, '', url), path);
  }

  /** The path and query in the address bar. */
  get address() {
    return this.page.url().slice(this.origin.length);
  }

  role(role: string, name?: string | RegExp) {
    return this.page.getByRole(role, { name, exact: true });
  }

  /** Waits until the part, or else the whole view, has each of these. */
  async shows(texts: (string | RegExp)[] | string | RegExp, part = this.role('main')) {
    for (const hasText of [texts].flat()) {
      await part
        .filter({ hasText })
        .first()
        .waitFor()
        .catch(async () => {
          throw new Error(`${hasText} is not on show:\n${await this.page.innerText('body')}`);
        });
    }
  }

  row(name: string) {
    return this.role('row').filter({ has: this.role('link', name) });
  }

  listedJobs() {
    return this.role('table', 'Jobs').getByRole('link').allTextContents();
  }

  /** Checks what is on show against WCAG 2.2 AA. Set HEADWAY_SCREENSHOTS to a folder to see it. */
  async audit(name: string) {
    const { page } = this;
    const folder = process.env['HEADWAY_SCREENSHOTS'];
    if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
    if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
    const violations = await page.evaluate(async () => {
      const options = {
        resultTypes: ['violations'],
        preload: false,
        rules: { 'target-size': { enabled: true } },
      };
      const { violations } = await globalThis.axe.run(options);
      return violations.map(
        ({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`,
      );
    });
    const overflow = await page.evaluate('document.documentElement.scrollWidth - innerWidth');
    expect({ name, violations, scrollsSideways: overflow > 0 }).toEqual({
      name,
      violations: [],
      scrollsSideways: false,
    });
  }

  /** As `audit`, and then again in the dark on a narrow screen. */
  async auditBothWays(name: string) {
    await this.audit(name);
    await this.page.emulateMedia({ colorScheme: 'dark' });
    await this.page.setViewportSize(NARROW);
    await this.page.evaluate(
      'new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))',
    );
    await this.audit(`${name}-dark-narrow`);
    await this.page.emulateMedia({ colorScheme: 'light' });
    await this.page.setViewportSize(WIDE);
  }
}
