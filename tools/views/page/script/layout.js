// SPDX-License-Identifier: GPL-2.0-or-later
// What the pages of a report and of a diff have in common: the bar, the heading and the sections.
import {box, element, link, sentence} from './dom.js';

/**
 * @param {Page} page
 * @param {Record<string, string>} titles Of the sections, by their ids.
 * @param {HTMLElement[]} controls They stay in view.
 */
export function layOut(page, titles, controls)
{
	const links = Object.entries(titles).map(([id, title]) => link(title, { at: id }));
	const sections = Object.entries(titles).map(
		([id, title]) => element('section', { id, tabindex: '-1', 'aria-label': title },
					 element('h2', {}, title, ' ', element('small', {}))));
	const bar = element('nav', {},
			    box('bar', box('brand', 'zibs'), box('links', ...links), ...controls));

	document.title = `${page.title} - zibs`;
	document.body.append(bar,
			     element('main', {}, element('h1', { title: page.title }, page.title),
				     ...sections, element('footer', {}, page.generator)));
	// The bar wraps in a narrow window, and must not cover what the page scrolls to.
	const makeRoom = () =>
		document.documentElement.style.setProperty('--bar', `${bar.offsetHeight}px`);

	new ResizeObserver(makeRoom).observe(bar);
	makeRoom();
	document.addEventListener('keydown', press => {
		if (press.key !== '/' || press.target instanceof HTMLInputElement)
			return;
		press.preventDefault();
		const section = document.activeElement?.closest('section');

		(section?.querySelector('input') ?? document.querySelector('input'))?.focus();
	});
}

/**
 * @param {string} id
 * @param {...(Node|string)} children
 */
export function addToSection(id, ...children)
{
	document.getElementById(id)?.append(...children);
}

/**
 * @param {string} id
 * @param {string} text
 */
export function setSubtitle(id, text)
{
	document.querySelector(`#${id} h2 small`)?.replaceChildren(text);
}

/** @param {Fact[]} facts */
export function factList(facts)
{
	const list = element('dl', { class: 'facts' });

	for (const { label, text, alarming } of facts)
		list.append(
			element('dt', {}, label),
			element('dd', { class: alarming ? 'alarming' : '' }, ...sentence(text)));
	return list;
}
