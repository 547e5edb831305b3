// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph, with callers above their callees. A browser is slow with thousands of
// buttons, so frames that are too thin for a name are only painted.
import {picture, shape} from './chart.js';
import {bindKeys, box, button, element, placeTip, searchField, searchText} from './dom.js';
import {change, setting} from './state.js';
import {FrameTree} from './tree.js';
import {percent} from './words.js';

const NARROWEST_PERCENT = 0.08;
const NARROWEST_BUTTON_PERCENT = 1.5;
const CALLERS_PIXELS = 80; // of them stay in view above a frame that is zoomed into

export const FLAME_SETTINGS = ['zoom', 'search'];

/**
 * @typedef {object} FlameSource
 * @property {FrameTree} tree
 * @property {ArrayLike<number>} widths By frame, with callees.
 * @property {string} of What the widths measure.
 * @property {boolean} complete Whether no frame is left out.
 * @property {(frame: number) => string} colour Its classes.
 * @property {(frame: number) => HTMLElement[]} figures
 * @property {(frame: number) => HTMLElement|string} [action] Offered for the chosen frame.
 */

/** @typedef {[number, number, number]} Placed A frame, its left edge and its width in percent. */

/** @param {Routine} routine */
function shownName(routine)
{
	return routine.label ?? routine.name;
}

/**
 * @param {FlameSource} source
 * @param {number} frame
 */
function describeFrame(source, frame)
{
	const { name, label, dso, kind } = source.tree.routine(frame);
	const place = [kind === 'inlined' && 'inlined', dso].filter(Boolean).join(', ');

	return [
		box('routine', element('code', {}, label ?? name), ' ', element('span', {}, place),
		    label ? box('whole', name) : ''),
		box('figures', ...source.figures(frame))
	];
}

export class FlameGraph
{
	constructor()
	{
		/** @type {FlameSource|undefined} */
		this.source = undefined;
		/** @type {Map<number, HTMLElement>} From left to right in each row. */
		this.drawn = new Map();
		/** @type {Placed[]} */
		this.thin = [];
		this.zoomed = this.current = this.rows = 0;
		this.graph =
			element('div', { class: 'flame', role: 'group', 'aria-label': 'Frames' });
		this.view = box('flame-view', this.graph);
		this.tip = element('div', { class: 'tip', hidden: '' });
		this.detail = element('div', { class: 'detail', 'aria-live': 'polite' });
		this.matched = element('output', {});
		this.reset = button('Reset zoom', () => change({ zoom: '' }));
		this.tools =
			box('tools', this.reset,
			    box('hint', 'Click to zoom. Arrows move, Enter zooms, Esc resets.'),
			    this.matched, searchField('search', 'Search functions  ( / )'));
		this.element = box('', this.tools, this.view, this.tip, this.detail);
		this.listen();
	}

	/** @param {MouseEvent} event */
	frameAt({ target, clientX, clientY })
	{
		const { left, top, width, height } = this.graph.getBoundingClientRect();
		const x = 100 * (clientX - left) / width;
		const depth = Math.floor(this.rows * (clientY - top) / height);

		if (target instanceof HTMLButtonElement)
			return Number(target.value);
		return this.thin
			.find(([frame, start, length]) => x >= start && x < start + length &&
							  this.source?.tree.depths[frame] === depth)
			?.[0];
	}

	listen()
	{
		this.graph.addEventListener('click', click => {
			const frame = this.frameAt(click);

			if (this.source && frame !== undefined)
				change({ zoom: this.source.tree.id(frame) });
		});
		this.graph.addEventListener('mousemove', move => {
			const frame = this.frameAt(move);

			this.tip.hidden = true;
			if (!this.source || frame === undefined)
				return;
			this.tip.replaceChildren(...describeFrame(this.source, frame));
			placeTip(this.tip, move.clientX, move.clientY);
		});
		this.graph.addEventListener('mouseleave', () => this.tip.hidden = true);
		bindKeys(this.graph, {
			ArrowUp: () => this.focus(this.source?.tree.callers[this.current]),
			ArrowDown: () => this.focus([...this.drawn.keys()].find(
				frame => frame &&
					 this.source?.tree.callers[frame] === this.current)),
			ArrowLeft: () => this.focus(this.neighbour(-1)),
			ArrowRight: () => this.focus(this.neighbour(1)),
			Escape: () => {
				change({ zoom: '' });
				this.focus(0);
			},
		});
	}

	/** @param {number} step */
	neighbour(step)
	{
		const depths = this.source?.tree.depths ?? [];
		const row = [...this.drawn.keys()].filter(frame => depths[frame] ===
								   depths[this.current]);

		return row[row.indexOf(this.current) + step];
	}

	/**
	 * The panel below describes only this frame, so that the pointer can reach its link.
	 * @param {number} frame
	 */
	choose(frame)
	{
		if (!this.source)
			return;
		const [name, figures] = describeFrame(this.source, frame);

		this.drawn.get(this.current)?.setAttribute('tabindex', '-1');
		this.drawn.get(frame)?.setAttribute('tabindex', '0');
		this.current = frame;
		figures.append(this.source.action?.(frame) ?? '');
		this.detail.replaceChildren(name, figures);
	}

	/** @param {number|undefined} frame */
	focus(frame)
	{
		if (frame === undefined || !this.drawn.has(frame))
			return;
		this.choose(frame);
		this.drawn.get(frame)?.focus();
	}

	/**
	 * @param {FlameSource} source
	 * @return {(routine: Routine) => boolean}
	 */
	search({ tree, widths, of, complete })
	{
		const search = searchText('search');
		/** @param {Routine} routine */
		const matches = routine =>
			!!search && shownName(routine).toLowerCase().includes(search);

		this.matched.value = '';
		this.graph.classList.toggle('searching', !!search);
		if (search) {
			const [share] = tree.sharesOfGroups(widths, 1,
							    each => matches(each) ? 0 : undefined);

			this.matched.value =
				`Matched: ${complete ? '' : 'at least '}${percent(share)} of ${of}`;
		}
		return matches;
	}

	/**
	 * @param {FrameTree} tree
	 * @param {ArrayLike<number>} widths
	 * @return {Placed[]} Row by row.
	 */
	arrange(tree, widths)
	{
		const scale = 100 / widths[this.zoomed];
		/** @type {Placed[]} */
		const placed = [[this.zoomed, 0, 100]];

		for (let [frame, left] of placed) {
			const callees = tree.callees[frame].filter(
				callee => widths[callee] * scale >= NARROWEST_PERCENT);

			for (const callee of callees.sort((a, b) => widths[b] - widths[a])) {
				placed.push([callee, left, widths[callee] * scale]);
				left += widths[callee] * scale;
			}
		}
		for (let frame = this.zoomed; frame;)
			placed.unshift([frame = tree.callers[frame], 0, 100]);
		return placed;
	}

	/**
	 * @param {FrameTree} tree
	 * @param {Placed} placed
	 * @param {string} classes
	 */
	frameButton(tree, [frame, left, width], classes)
	{
		const depth = tree.depths[frame];
		const made = element('button', {
			class: depth < tree.depths[this.zoomed] ? `${classes} above` : classes,
			value: String(frame),
			tabindex: '-1',
			'data-key': `frame ${tree.id(frame)}`
		},
				     shownName(tree.routine(frame)));

		made.style.cssText = `left: ${left}%; width: ${width}%; --depth: ${depth}`;
		return made;
	}

	/**
	 * @param {FrameTree} tree
	 * @param {(frame: number) => string} classesOf
	 */
	paintThin(tree, classesOf)
	{
		/** @type {Map<string, string>} */
		const outlines = new Map();
		const row = 100 / this.rows;

		for (const [frame, left, width] of this.thin) {
			const classes = classesOf(frame),
			      painted = Math.max(width - 0.08, width / 2);

			outlines.set(classes, (outlines.get(classes) ??
					       '') + `M${left} ${tree.depths[frame] * row}h${
							     painted}v${0.95 * row}h${- painted}z`);
		}
		return picture(100,
			       [...outlines].map(([classes, outline]) => shape(classes, outline)));
	}

	/** @param {FlameSource} source */
	draw(source)
	{
		const { tree } = source;
		const matches = this.search(source);
		const placed = this.arrange(tree, source.widths);
		/** @param {number} frame */
		const classesOf = frame => source.colour(frame) +
					   (frame && matches(tree.routine(frame)) ? ' match' : '');

		this.rows = tree.depths[placed[placed.length - 1][0]] + 1;
		this.thin = placed.filter(([, , width]) => width < NARROWEST_BUTTON_PERCENT);
		this.drawn.clear();
		for (const each of placed.filter(([, , width]) =>
							 width >= NARROWEST_BUTTON_PERCENT))
			this.drawn.set(each[0], this.frameButton(tree, each, classesOf(each[0])));
		this.graph.replaceChildren(this.paintThin(tree, classesOf), ...this.drawn.values());
		this.graph.style.setProperty('--depth', String(this.rows));
	}

	/** @param {FlameSource|undefined} source */
	show(source)
	{
		const before = this.source?.tree === source?.tree ? this.zoomed : -1;

		this.source = source;
		this.element.hidden = !source;
		this.tip.hidden = true;
		if (!source)
			return;
		this.zoomed = source.tree.find(setting('zoom'));
		this.draw(source);
		// It never shrinks, so that what follows it stays in place.
		if (before < 0 || this.rows > Number(this.view.style.getPropertyValue('--rows')))
			this.view.style.setProperty('--rows', String(this.rows));
		this.reset.disabled = !this.zoomed;
		this.choose(before === this.zoomed && this.drawn.has(this.current) ? this.current :
										     this.zoomed);
		if (before !== this.zoomed)
			this.view.scrollTop =
				(this.drawn.get(this.zoomed)?.offsetTop ?? 0) - CALLERS_PIXELS;
	}
}
