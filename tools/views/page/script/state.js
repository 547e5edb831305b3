// SPDX-License-Identifier: GPL-2.0-or-later
// All that the reader chooses is kept in the URL's fragment, so that reload, Back and links work.

let settings = new URLSearchParams(location.hash.slice(1));

/** @type {{names: string[], seen: string, update: () => void}[]} */
const watchers = [];

/**
 * @param {string} name
 * @return {string} Empty unless it is set. A link may set it to anything.
 */
export function setting(name)
{
	return settings.get(name) ?? '';
}

/** @param {string[]} names */
function valuesOf(names)
{
	return JSON.stringify(names.map(setting));
}

/**
 * Calls `update` now, and whenever one of these settings changes.
 * @param {string[]} names
 * @param {() => void} update
 */
export function watch(names, update)
{
	watchers.push({ names, seen: valuesOf(names), update });
	update();
}

/** An element that is made anew gets the focus back if it has the same data-key. */
function updateWatchers()
{
	const focused = document.activeElement;
	const key = focused?.getAttribute('data-key');

	for (const watcher of watchers) {
		if (watcher.seen === valuesOf(watcher.names))
			continue;
		watcher.seen = valuesOf(watcher.names);
		watcher.update();
	}
	if (!key || focused?.isConnected)
		return;
	const successor = document.querySelector(`[data-key="${CSS.escape(key)}"]`);

	if (successor instanceof HTMLElement)
		successor.focus({ preventScroll: true });
}

/** The one that is being worked in, or else the one in the middle of the window. */
function currentSection()
{
	const focused = document.activeElement?.closest('section');
	const bounds = focused?.getBoundingClientRect();

	if (bounds && bounds.bottom > 0 && bounds.top < innerHeight)
		return focused;
	return [...document.querySelectorAll('section')].find(
		section => section.getBoundingClientRect().bottom > innerHeight / 2);
}

export function scrollToSection()
{
	const section = document.getElementById(setting('at'));

	section?.scrollIntoView();
	section?.focus({ preventScroll: true });
}

/**
 * An empty value removes a setting. With `at`, the page scrolls to that section. Otherwise the
 * current section stays where it is, although those above it may grow or shrink.
 * @param {Record<string, string>} changes
 * @param {boolean} minor Whether Back should skip it, as it should each letter of a search.
 */
export function change(changes, minor = false)
{
	const section = scrollY ? currentSection() : null;
	const top = () => section?.getBoundingClientRect().top ?? 0;
	const before = top();

	for (const [name, value] of Object.entries({ at: section?.id ?? '', ...changes })) {
		if (value)
			settings.set(name, value);
		else
			settings.delete(name);
	}
	const fragment = `#${settings}`.replaceAll('%2C', ',').replaceAll('%3A', ':');

	if (minor || fragment === (location.hash || '#'))
		history.replaceState(null, '', fragment);
	else
		history.pushState(null, '', fragment);
	updateWatchers();
	if (changes.at)
		scrollToSection();
	else
		scrollBy(0, top() - before);
}

addEventListener('popstate', () => {
	settings = new URLSearchParams(location.hash.slice(1));
	updateWatchers();
});
