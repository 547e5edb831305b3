// SPDX-License-Identifier: GPL-2.0-or-later
// Figures as text, and back.

/** @type {Record<string, number>} */
const UNITS = {
	'': 1,
	ns: 1,
	us: 1e3,
	ms: 1e6,
	s: 1e9,
	k: 1e3,
	M: 1e6,
	G: 1e9,
	T: 1e12,
	P: 1e15,
	KiB: 2 ** 10,
	MiB: 2 ** 20,
	GiB: 2 ** 30,
};

/**
 * As the command does it: a tie goes to the even digit, where toFixed() would round up.
 * @param {number} value
 * @param {number} decimals
 */
export function fixed(value, decimals)
{
	const isTie = value * 2 ** (decimals + 1) % 2 === 1;
	const below = Math.floor(value * 10 ** decimals);

	return (isTie ? (below + below % 2) / 10 ** decimals : value).toFixed(decimals);
}

/** @param {number} value */
export function percent(value)
{
	return value > 0 && value < 0.005 ? '<0.01%' : `${fixed(value || 0, 2)}%`;
}

/**
 * To three digits, as in 1.25 G.
 * @param {number} value
 */
export function amount(value, prefixes = ['', ' k', ' M', ' G', ' T', ' P'])
{
	const power = value < 1000 ? 0 : Math.floor(Math.log10(value) / 3);
	const at = Math.min(power, prefixes.length - 1);

	return Number((value / 1000 ** at).toPrecision(3)) + prefixes[at];
}

/**
 * Sets the thousands of a whole number apart, and leaves other text alone.
 * @param {string|number} figure
 */
export function grouped(figure)
{
	const text = String(figure);

	return /^\d+$/.test(text) ? text.replace(/\B(?=(\d{3})+$)/g, ',') : text;
}

/**
 * @param {string} text A figure as it is shown. One without a value sorts below all others.
 */
export function figureOf(text)
{
	const [, number, unit] = /^[~\u2265]?([-+]?\d[\d.]*)\s?([a-z]*)/i.exec(text) ?? [];

	if (text === 'new')
		return Infinity;
	return number ? Number(number) * (UNITS[unit] ?? 1) : -Infinity;
}

/**
 * A short stand-in for a name, in a URL or for a colour.
 * @param {string} text
 */
export function hashOf(text)
{
	let hash = 0x811c9dc5;

	for (let at = 0; at < text.length; at++)
		hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
	return hash >>> 0;
}
