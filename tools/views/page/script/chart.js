// SPDX-License-Identifier: GPL-2.0-or-later
// Bars that are piled up, over time or over latency. They stretch, so nothing is drawn twice.
import {bindKeys, box, element, placeTip, swatch} from './dom.js';
import {amount} from './words.js';

export const OTHERS = '(others)';
const FAR_OFF = 5;

/**
 * @typedef {object} Axis
 * @property {number} count Of bars.
 * @property {[number, string][]} ticks Each at its distance from the left, in bars.
 * @property {(bar: number) => string} describe
 * @property {number} gap The part of a bar's place that stays empty.
 */

/**
 * 1, 2 or 5 times a power of ten, of which at most `parts` make up `length`.
 * @param {number} length
 * @param {number} parts
 */
export function roundStep(length, parts)
{
	const power = 10 ** Math.floor(Math.log10(length / parts));

	return power * ([1, 2, 5].find(factor => factor * power * parts >= length) ?? 10);
}

/**
 * @param {string} classes
 * @param {string} outline
 */
export function shape(classes, outline)
{
	const path = document.createElementNS('http://www.w3.org/2000/svg', 'path');

	path.setAttribute('class', classes);
	path.setAttribute('d', outline);
	return path;
}

/**
 * It is as wide as its bars are many, and 100 high, and stretches to fill its parent.
 * @param {number} bars
 * @param {SVGElement[]} shapes
 */
export function picture(bars, shapes)
{
	const made = document.createElementNS('http://www.w3.org/2000/svg', 'svg');

	made.setAttribute('viewBox', `0 0 ${bars} 100`);
	made.setAttribute('preserveAspectRatio', 'none');
	made.append(...shapes);
	return made;
}

/**
 * @param {(number|null)[][]} series
 * @param {number} top The value that reaches it.
 * @param {number} gap As an axis has.
 * @return {string[]} An outline for each series, which stands on those before it.
 */
export function piledBars(series, top, gap = 0)
{
	const floors = series[0]?.map(() => 100);

	return series.map(
		values => values.map((value, bar) => {
					const height = 100 * (value ?? 0) / top;

					floors[bar] -= height;
					return height ? `M${bar + gap / 2} ${floors[bar]}h${
								1 - gap}v${height}h${gap - 1}z` :
							'';
				}).join(''));
}

/**
 * @param {HTMLElement} plot
 * @param {number} bars
 * @param {MouseEvent} event
 * @return {number} The bar that is nearest to the pointer.
 */
export function barAt(plot, bars, {clientX})
{
	const { left, width } = plot.getBoundingClientRect();

	return Math.min(Math.max(Math.floor((clientX - left) / width * bars), 0), bars - 1);
}

/**
 * @param {string} classes
 * @param {string} text
 * @param {number} fraction How far along its axis.
 */
function tick(classes, text, fraction)
{
	const made = box(classes, element('span', {}, text));

	made.style.setProperty('--at', `${100 * fraction}%`);
	return made;
}

export class Chart
{
	/**
	 * @param {Stack} stack
	 * @param {Axis} axis
	 * @param {{limit?: number|null, gaps?: (string|null)[], colours?: number[], low?: boolean}}
	 *         extras
	 */
	constructor(stack, axis, extras = {})
	{
		const sums = [...Array(axis.count).keys()].map(
			bar => stack.series.reduce((sum, series) => sum + (series.values[bar] ?? 0),
						   0));
		const limit = extras.limit ?? 0;
		const tallest = Math.max(...sums);
		// A limit that is far off would flatten the bars.
		const most = Math.max(tallest, limit < FAR_OFF * tallest ? limit : 0) || 1;
		const step = roundStep(most, extras.low ? 2 : 4);

		this.stack = stack;
		this.axis = axis;
		this.extras = extras;
		this.top = step * Math.ceil(most / step);
		this.bar = 0;
		this.cursor = element('div', { class: 'cursor', hidden: '' });
		this.tip = element('div', { class: 'tip', role: 'status', hidden: '' });
		this.plot = element('div', {
			class: 'plot',
			tabindex: '0',
			role: 'img',
			'aria-label': `${stack.title}. Arrow keys read it.`
		},
				    ...this.scale(step), this.bars(), this.cursor);
		const caption =
			element('figcaption', {}, element('h3', {}, stack.title), this.key());

		this.element = element('figure', { class: extras.low ? 'chart low' : 'chart' },
				       caption, this.plot, this.tip);
		this.listen();
	}

	/** @param {number} index */
	colour(index)
	{
		const others = this.stack.series[index].name === OTHERS;

		return others ? 'others' : `series${(this.extras.colours?.[index] ?? index) % 8}`;
	}

	/** @param {number} index */
	label(index)
	{
		return swatch(this.colour(index), this.stack.series[index].name);
	}

	key()
	{
		const series = this.stack.series;
		const shown = [...series.keys()].filter(
			index => series[index].name &&
				 series[index].values.some(value => value !== 0));
		const key = box('key', ...shown.map(index => this.label(index)));

		if (this.extras.gaps?.some(Boolean))
			key.append(swatch('gap', 'sampling paused'));
		return key;
	}

	/** @param {number} step */
	scale(step)
	{
		const { count, ticks } = this.axis;
		const made = ticks.map(([at, text]) => tick('x', text, at / count));

		for (let value = 0; value < this.top + step / 2; value += step)
			made.push(tick('y', amount(value), value / this.top));
		const limit = this.extras.limit;

		if (limit) {
			const words = `peak ${amount(limit)} ${this.stack.unit}`;

			made.push(limit <= this.top ? tick('limit', words, limit / this.top) :
						      tick('limit beyond', `${words} \u2191`, 1));
		}
		return made;
	}

	bars()
	{
		const { count, gap } = this.axis;
		const gaps = (this.extras.gaps ??
			      []).map((why, bar) => why ? `M${bar} 0h1v100h-1z` : '');
		const outlines =
			piledBars(this.stack.series.map(each => each.values), this.top, gap);

		return picture(count, [
			shape('gap', gaps.join('')),
			...outlines.map((outline, index) => shape(this.colour(index), outline))
		]);
	}

	listen()
	{
		const hide = () => this.tip.hidden = this.cursor.hidden = true;
		/** @param {number} step */
		const move = step => this.point(this.tip.hidden ? this.bar : this.bar + step,
						this.plot.getBoundingClientRect().top);

		this.plot.addEventListener(
			'mousemove', event => this.point(barAt(this.plot, this.axis.count, event),
							 event.clientY));
		bindKeys(this.plot, { ArrowLeft: () => move(-1), ArrowRight: () => move(1) });
		this.plot.addEventListener('mouseleave', hide);
		this.plot.addEventListener('blur', hide);
	}

	/**
	 * @param {number} near
	 * @param {number} y
	 */
	point(near, y)
	{
		const bar = this.bar = Math.min(Math.max(near, 0), this.axis.count - 1);
		const lines = this.stack.series.flatMap(({ values }, index) => {
			const value = values[bar];
			const text = value === null ? 'not measured' :
						      `${amount(value)} ${this.stack.unit}`;

			return value === 0 ?
				       [] :
				       [box('line', this.label(index), element('b', {}, text))];
		});
		const why = this.extras.gaps?.[bar];

		this.tip.replaceChildren(box('when', this.axis.describe(bar)), ...lines.reverse(),
					 why ? `Sampling paused: ${why}` : '');
		this.cursor.style.cssText =
			`left: ${100 * bar / this.axis.count}%; width: ${100 / this.axis.count}%`;
		this.cursor.hidden = false;
		placeTip(this.tip, this.cursor.getBoundingClientRect().right, y);
	}
}
