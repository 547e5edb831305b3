// SPDX-License-Identifier: GPL-2.0-or-later
// Bars that are piled up, over time or over latency. They stretch, so nothing is drawn twice.

const OTHERS = '(others)';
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
function roundStep(length, parts)
{
	const power = 10 ** Math.floor(Math.log10(length / parts));

	return power * ([1, 2, 5].find(factor => factor * power * parts >= length) ?? 10);
}

/**
 * @param {string} classes
 * @param {string} outline
 */
function shape(classes, outline)
{
	const path = document.createElementNS('http://www.w3.org/2000/svg', 'path');

	path.setAttribute('class', classes);
	path.setAttribute('d', outline);
	return path;
}

/**
 * @param {string} classes
 * @param {string} text
 * @param {number} fraction How far along its axis.
 */
function tick(classes, text, fraction)
{
	const made = box(classes, text);

	made.style.setProperty('--at', `${100 * fraction}%`);
	return made;
}

class Chart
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
				    ...this.scale(step), this.picture(), this.cursor);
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
		const name = this.stack.series[index].name;

		return element('span', { title: name }, element('i', { class: this.colour(index) }),
			       name);
	}

	key()
	{
		const series = this.stack.series;
		const key = box(
			'key',
			...series.filter(each => each.name).map((_, index) => this.label(index)));

		if (this.extras.gaps?.some(Boolean))
			key.append(element('span', {}, element('i', { class: 'gap' }),
					   'sampling paused'));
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

	picture()
	{
		const { count, gap } = this.axis;
		const picture = document.createElementNS('http://www.w3.org/2000/svg', 'svg');
		const floors = Array(count).fill(100);
		const gaps = this.extras.gaps ?? [];

		picture.setAttribute('viewBox', `0 0 ${count} 100`);
		picture.setAttribute('preserveAspectRatio', 'none');
		picture.append(shape(
			'gap', gaps.map((why, bar) => why ? `M${bar} 0h1v100h-1z` : '').join('')));
		this.stack.series.forEach((series, index) => {
			const bars = series.values.map((value, bar) => {
				const height = 100 * (value ?? 0) / this.top;

				floors[bar] -= height;
				return height ? `M${bar + gap / 2} ${floors[bar]}h${1 - gap}v${
							height}h${gap - 1}z` :
						'';
			});

			picture.append(shape(this.colour(index), bars.join('')));
		});
		return picture;
	}

	listen()
	{
		const hide = () => this.tip.hidden = this.cursor.hidden = true;

		this.plot.addEventListener('mousemove', move => {
			const { left, width } = this.plot.getBoundingClientRect();

			this.point(Math.floor((move.clientX - left) / width * this.axis.count),
				   move.clientY);
		});
		this.plot.addEventListener('keydown', press => {
			const step = { ArrowLeft: -1, ArrowRight: 1 }[press.key];

			if (!step || press.altKey)
				return;
			press.preventDefault();
			this.point(this.tip.hidden ? this.bar : this.bar + step,
				   this.plot.getBoundingClientRect().top);
		});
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

/**
 * @param {Timeline} timeline
 * @return {Axis}
 */
function timeAxis({ start, step, gaps })
{
	const end = start + step * gaps.length;
	const every = roundStep(end - start, 10);
	const [scale, unit] = end < 1 ? [1000, 'ms'] : [1, 's'];
	const decimals = Math.min(Math.max(1 - Math.floor(Math.log10(scale * step)), 0), 12);
	/** @param {number} seconds */
	const words = seconds => `${Number((scale * seconds).toFixed(decimals))} ${unit}`;
	/** @type {[number, string][]} */
	const ticks = [];

	for (let index = Math.ceil(start / every); index * every <= end; index++)
		ticks.push([(index * every - start) / step, words(index * every)]);
	return {
		count: gaps.length,
		ticks,
		describe: bar =>
			`${words(start + bar * step)} to ${words(start + (bar + 1) * step)}`,
		gap: 0
	};
}

/**
 * @param {number[]} edges The first latency of each bucket.
 * @return {Axis}
 */
function latencyAxis(edges)
{
	/** @param {number} bar */
	const describe = bar => `${edges[bar]} to ${Math.max(2 * edges[bar], 2) - 1} cycles`;

	return {
		count: edges.length,
		ticks: edges.map((edge, bar) => [bar, String(edge)]),
		describe,
		gap: 0.08
	};
}
