// SPDX-License-Identifier: GPL-2.0-or-later
// Making elements. A string only ever becomes a text node or an attribute's value.

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, string>} attributes
 * @param {...(Node|string)} children
 */
function element(tag, attributes, ...children)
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
function box(classes, ...children)
{
	return element('div', { class: classes }, ...children);
}

/**
 * @param {string} label
 * @param {() => void} action
 */
function button(label, action, classes = '')
{
	const made = element('button', { type: 'button', class: classes }, label);

	made.addEventListener('click', action);
	return made;
}

/**
 * Buttons of which one is pressed.
 * @param {string} purpose
 * @param {string[]} labels
 * @param {number} first
 * @param {(index: number) => void} choose
 */
function choices(purpose, labels, first, choose)
{
	const group = element('div', { class: 'choices', role: 'group', 'aria-label': purpose });
	/** @param {number} chosen */
	const press = chosen => buttons.forEach(
		(each, index) => each.setAttribute('aria-pressed', String(index === chosen)));
	const buttons = labels.map((label, index) => button(label, () => {
					   press(index);
					   choose(index);
				   }));

	press(first);
	group.append(...buttons);
	return group;
}

/**
 * What stands between backticks is a command or an option.
 * @param {string} text
 */
function sentence(text)
{
	const pieces = text.split(/`((?:zibs |--)[^`]*)`/);

	return pieces.map((piece, index) => index % 2 ? element('code', {}, piece) : piece);
}

/** @param {Part} part */
function notes(part, classes = 'note')
{
	return part.notes.map(text => element('p', { class: classes }, ...sentence(text)));
}

/** @param {number} value */
function percent(value)
{
	return value > 0 && value < 0.005 ? '<0.01%' : `${value.toFixed(2)}%`;
}

/**
 * To three digits, as in 1.25 G.
 * @param {number} value
 */
function amount(value)
{
	const prefixes = ['', ' k', ' M', ' G', ' T', ' P'];
	const power = value < 1000 ? 0 : Math.min(Math.floor(Math.log10(value) / 3), 5);

	return Number((value / 1000 ** power).toPrecision(3)) + prefixes[power];
}

/**
 * Sets the thousands of a whole number apart, and leaves other text alone.
 * @param {string} text
 */
function grouped(text)
{
	return /^\d+$/.test(text) ? text.replace(/\B(?=(\d{3})+$)/g, ',') : text;
}

/**
 * Beside a point of the window, and within it.
 * @param {HTMLElement} tip
 * @param {number} x
 * @param {number} y
 */
function placeTip(tip, x, y)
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
