// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph, with callers above their callees. Only frames wide enough to see are elements.

const NARROWEST_PERCENT = 0.1;
const SHADES = 5;
const CALLERS_PIXELS = 80; // of them stay in view above a frame that is zoomed into

/**
 * @typedef {object} Frame
 * @property {Routine} routine
 * @property {number} depth
 * @property {number} samples
 * @property {number[]} shares By weight, the total and self.
 * @property {number} total
 * @property {number} left
 * @property {Frame|null} caller
 * @property {Frame[]} callees
 */

/**
 * @param {Flame} flame
 * @param {number} weight
 * @return {Frame} The root, with heavier callees further left.
 */
function growFrames(flame, weight)
{
	/** @type {Frame[]} */
	const path = [];
	const frames = flame.frames.map(([depth, routine, samples, ...shares]) => {
		const caller = path[depth - 1] ?? null;
		const total = shares[2 * weight];

		path[depth] = {
			routine: flame.routines[routine],
			depth,
			samples,
			shares,
			total,
			left: 0,
			caller,
			callees: []
		};
		if (total)
			caller?.callees.push(path[depth]);
		return path[depth];
	});

	for (const frame of frames) {
		let left = frame.left;

		for (const callee of frame.callees.sort((a, b) => b.total - a.total)) {
			callee.left = left;
			left += callee.total;
		}
	}
	return frames[0];
}

/**
 * Visits callers first, and a frame's callees only if `visit` returns true.
 * @param {Frame} root
 * @param {(frame: Frame) => boolean} visit
 */
function walkFrames(root, visit)
{
	const pending = [root];

	for (let frame; (frame = pending.pop());)
		if (visit(frame))
			frame.callees.forEach(callee => pending.push(callee));
}

/** @param {string} name */
function shadeOf(name)
{
	return [...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 9973, 0) %
	       SHADES;
}

/** @param {Flame} flame */
function flameKey(flame)
{
	const kinds = ['user', 'inlined', 'kernel'].filter(
		kind => flame.routines.some(routine => routine.kind === kind));
	const swatches = kinds.map(
		kind => element('span', {}, element('i', { class: kind }), `${kind} code`));

	return box('legend', ...swatches,
		   element('span', {},
			   'A function is as wide as its share, and above those that it called.'));
}

class FlameGraph
{
	/**
	 * @param {SampledEvent} event
	 * @param {number} weight
	 * @param {(listing: number) => void} showSource
	 */
	constructor(event, weight, showSource)
	{
		this.event = event;
		this.showSource = showSource;
		this.root = growFrames(event.flame, weight);
		this.zoomed = this.root;
		this.current = this.root;
		this.weight = weight;
		this.search = '';
		/** @type {Map<Frame, HTMLElement>} */
		this.drawn = new Map();
		this.graph = element(
			'div', { class: 'flame', role: 'group', 'aria-label': 'Flame graph' });
		this.detail = element('div', { class: 'detail', 'aria-live': 'polite' });
		this.matched = element('output', {});
		this.reset = button('Reset zoom', () => this.zoom(this.root));
		this.field = searchField('Search functions  ( / )', search => this.find(search));
		this.elements = [
			box('tools', this.reset,
			    box('hint',
				'Click a frame to zoom in. Arrow keys move, Enter zooms, Esc resets.'),
			    this.matched, this.field),
			box('flame-view', this.graph), this.detail, flameKey(event.flame)
		];
		this.graph.addEventListener('keydown', press => this.takeKey(press));
		this.graph.addEventListener('mouseleave', () => this.describe(this.current));
		this.draw();
	}

	/** @param {Frame} frame */
	matches(frame)
	{
		return !!this.search && !!frame.caller &&
		       frame.routine.name.toLowerCase().includes(this.search);
	}

	/** @param {string} search */
	find(search)
	{
		let share = 0;

		this.search = search;
		walkFrames(this.root, frame => {
			share += this.matches(frame) ? frame.total : 0;
			return !this.matches(frame);
		});
		const bound = this.event.flame.pruned ? 'at least ' : '';

		this.matched.value =
			search &&
			`Matched: ${bound}${percent(share)} of ${this.event.weights[this.weight]}`;
		this.draw();
	}

	/** @param {Frame} frame */
	zoom(frame)
	{
		this.zoomed = this.current = frame;
		this.draw();
		this.graph.parentElement?.scrollTo(0, (this.drawn.get(frame)?.offsetTop ?? 0) -
							      CALLERS_PIXELS);
		this.focus(frame);
	}

	/** @param {Frame|null|undefined} frame */
	focus(frame)
	{
		const drawn = frame && this.drawn.get(frame);

		if (!drawn)
			return;
		this.drawn.get(this.current)?.setAttribute('tabindex', '-1');
		this.current = frame;
		drawn.tabIndex = 0;
		drawn.focus();
		this.describe(frame);
	}

	/** @param {KeyboardEvent} press */
	takeKey(press)
	{
		const current = this.current;
		const row = [...this.drawn.keys()]
				    .filter(frame => frame.depth === current.depth)
				    .sort((a, b) => a.left - b.left);
		/** @type {Record<string, () => void>} */
		const actions = {
			ArrowUp: () => this.focus(current.caller),
			ArrowDown: () =>
				this.focus(current.callees.find(frame => this.drawn.has(frame))),
			ArrowLeft: () => this.focus(row[row.indexOf(current) - 1]),
			ArrowRight: () => this.focus(row[row.indexOf(current) + 1]),
			Escape: () => this.zoom(this.root),
		};

		if (!actions[press.key] || press.altKey)
			return;
		press.preventDefault();
		actions[press.key]();
	}

	/** @param {Frame} frame */
	describe(frame)
	{
		const { name, dso, kind, listing } = frame.routine;
		const place = [kind === 'inlined' && 'inlined', dso].filter(Boolean).join(', ');
		const shares = this.event.weights.map(
			(of, weight) => element(
				'span', {}, element('b', {}, percent(frame.shares[2 * weight])),
				` of ${of} (${percent(frame.shares[2 * weight + 1])} self)`));
		const figures =
			box('figures', ...shares,
			    element('span', {}, `${grouped(String(frame.samples))} samples`));

		if (listing !== null)
			figures.append(
				button('Show source', () => this.showSource(listing), 'link'));
		this.detail.replaceChildren(box('name', element('code', { title: name }, name),
						element('span', {}, place)),
					    figures);
	}

	/**
	 * @param {Frame} frame
	 * @param {number} left
	 * @param {number} width Both in percent of the graph's.
	 */
	place(frame, left, width)
	{
		const { name, label, kind } = frame.routine;
		const drawn = button(label ?? name, () => this.zoom(frame),
				     `${kind} shade${shadeOf(name)}`);

		drawn.classList.toggle('match', this.matches(frame));
		drawn.classList.toggle('above', frame.depth < this.zoomed.depth);
		drawn.classList.toggle('thin', width < 2);
		drawn.tabIndex = frame === this.current ? 0 : -1;
		drawn.title = `${name} (${percent(frame.total)})`;
		drawn.style.cssText = `left: ${left}%; width: ${width}%; --depth: ${frame.depth}`;
		drawn.addEventListener('mouseenter', () => this.describe(frame));
		this.drawn.set(frame, drawn);
	}

	draw()
	{
		const zoomed = this.zoomed;
		const scale = 100 / zoomed.total;
		let deepest = 0;

		this.drawn.clear();
		for (let frame = zoomed.caller; frame; frame = frame.caller)
			this.place(frame, 0, 100);
		walkFrames(zoomed, frame => {
			if (frame.total * scale < NARROWEST_PERCENT)
				return false;
			this.place(frame, (frame.left - zoomed.left) * scale, frame.total * scale);
			deepest = Math.max(deepest, frame.depth);
			return true;
		});
		this.graph.replaceChildren(...this.drawn.values());
		this.graph.style.setProperty('--depth', String(deepest + 1));
		this.graph.classList.toggle('searching', !!this.search);
		this.reset.disabled = zoomed === this.root;
		this.describe(this.current);
	}
}
