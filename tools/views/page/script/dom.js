// SPDX-License-Identifier: GPL-2.0-or-later
// Making elements. A string only ever becomes a text node or an attribute's value.
import {change, setting, watch} from './state.js';

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, string>} attributes
 * @param {...(Node|string)} children
 */
export function element(tag, attributes, ...children)
{
	const made = document.createElement(tag);

	for (const [name, value] of Object.entries(attributes))
		made.setAttribute(name, value);
	made.append(...children);
	return made;
}

/**
 * @param {string} classes
 * @param {...(Node|string)} children
 */
export function box(classes, ...children)
{
	return element('div', { class: classes }, ...children);
}

/**
 * @param {Node|string} label
 * @param {() => void} action
 * @param {Record<string, string>} attributes
 */
export function button(label, action, attributes = {})
{
	const made = element('button', { type: 'button', ...attributes }, label);

	made.addEventListener('click', action);
	return made;
}

/**
 * A button that looks like a link, and changes settings.
 * @param {string} label
 * @param {Record<string, string>} changes
 */
export function link(label, changes)
{
	return button(label, () => change(changes), { class: 'link' });
}

/**
 * @param {string} name Of a setting.
 * @param {string[]} labels
 * @return {number} The index of the label that it is set to, or else `fallback`.
 */
export function chosen(name, labels, fallback = 0)
{
	return labels.includes(setting(name)) ? labels.indexOf(setting(name)) : fallback;
}

/**
 * Buttons of which one is pressed. Each puts its label into the setting.
 * @param {string} name
 * @param {string[]} labels
 * @param {number} pressed
 */
export function choices(name, labels, pressed)
{
	const buttons = labels.map((label, index) => {
		const attributes = {
			'aria-pressed': String(index === pressed),
			'data-key': `${name} ${index}`
		};

		return button(label, () => change({ [name]: label }), attributes);
	});

	return element('div', { class: 'choices', role: 'group', 'aria-label': name }, ...buttons);
}

/**
 * @param {string} name Of the setting that holds its text.
 * @param {string} purpose
 */
export function searchField(name, purpose)
{
	const field =
		element('input', { type: 'search', placeholder: purpose, 'aria-label': purpose });

	field.spellcheck = false;
	field.addEventListener('input', () => change({ [name]: field.value }, !!setting(name)));
	watch([name], () => field.value = setting(name));
	return field;
}

/**
 * @param {string} name Of a search field's setting.
 * @return {string} In lower case.
 */
export function searchText(name)
{
	return setting(name).trim().toLowerCase();
}

/**
 * What stands between backticks is a command or an option.
 * @param {string} text
 */
export function sentence(text)
{
	const pieces = text.split(/`((?:[a-z-]+ |-)[^`]*)`/);

	return pieces.map((piece, index) => index % 2 ? element('code', {}, piece) : piece);
}

/** @param {string} text */
export function remark(text, classes = 'remark')
{
	return element('p', { class: classes }, ...sentence(text));
}

/** @param {Part} part */
export function notes(part, classes = 'remark')
{
	return part.notes.map(text => remark(text, classes));
}

/**
 * A sample of a colour, and what it means.
 * @param {string} classes
 * @param {string} meaning
 */
export function swatch(classes, meaning)
{
	return element('span', { title: meaning }, element('i', { class: classes }), meaning);
}

/**
 * Beside a point of the window, and within it.
 * @param {HTMLElement} tip
 * @param {number} x
 * @param {number} y
 */
export function placeTip(tip, x, y)
{
	const gap = 14;
	const { clientWidth, clientHeight } = document.documentElement;

	tip.hidden = false;
	const left = x + gap + tip.offsetWidth < clientWidth ? x + gap : x - gap - tip.offsetWidth;
	const top =
		y + gap + tip.offsetHeight < clientHeight ? y + gap : y - gap - tip.offsetHeight;

	tip.style.left = `${Math.max(left, 0)}px`;
	tip.style.top = `${Math.max(top, 0)}px`;
}

/**
 * Calls the action of each key that is pressed in `target`, in place of what the browser would do.
 * @param {HTMLElement} target
 * @param {Record<string, (press: KeyboardEvent) => void>} actions
 */
export function bindKeys(target, actions)
{
	target.addEventListener('keydown', press => {
		if (!actions[press.key] || press.altKey || press.ctrlKey || press.metaKey)
			return;
		press.preventDefault();
		actions[press.key](press);
	});
}
