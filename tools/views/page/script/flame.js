// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph, with callers above their callees. Only frames wide enough to see are elements.
import {bindKeys, box, button, element, placeTip, searchField, searchText} from './dom.js';
import {change, setting} from './state.js';
import {FrameTree} from './tree.js';
import {percent} from './words.js';

const NARROWEST_PERCENT = 0.15;
const LEAST_LABELLED_PERCENT = 2;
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
	const { name, dso, kind } = source.tree.routine(frame);
	const place = [kind === 'inlined' && 'inlined', dso].filter(Boolean).join(', ');

	return [
		box('routine', element('code', {}, name), ' ', element('span', {}, place)),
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
		this.zoomed = this.current = 0;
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

	/** @param {Event} event */
	frameAt({ target })
	{
		return target instanceof HTMLButtonElement ? Number(target.value) : undefined;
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
	 * @return {[number, number, number][]} Frames, each with its left edge and width in
	 *         percent.
	 */
	arrange(tree, widths)
	{
		const scale = 100 / widths[this.zoomed];
		/** @type {[number, number, number][]} */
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

	/** @param {FlameSource|undefined} source */
	show(source)
	{
		const before = this.source?.tree === source?.tree ? this.zoomed : -1;

		this.source = source;
		this.element.hidden = !source;
		this.tip.hidden = true;
		if (!source)
			return;
		const { tree, widths } = source;
		const matches = this.search(source);
		let deepest = 0;

		this.zoomed = tree.find(setting('zoom'));
		this.drawn.clear();
		for (const [frame, left, width] of this.arrange(tree, widths)) {
			const routine = tree.routine(frame), depth = tree.depths[frame];
			const drawn = document.createElement('button');

			drawn.className = source.colour(frame);
			drawn.classList.toggle('match', !!frame && matches(routine));
			drawn.classList.toggle('above', depth < tree.depths[this.zoomed]);
			drawn.value = String(frame);
			drawn.dataset.key = `frame ${tree.id(frame)}`;
			drawn.tabIndex = -1;
			drawn.style.cssText = `left: ${left}%; width: ${width}%; --depth: ${depth}`;
			if (width >= LEAST_LABELLED_PERCENT)
				drawn.append(shownName(routine));
			else
				drawn.setAttribute('aria-label', shownName(routine));
			this.drawn.set(frame, drawn);
			deepest = depth;
		}
		this.graph.replaceChildren(...this.drawn.values());
		this.graph.style.setProperty('--depth', String(deepest + 1));
		// It never shrinks, so that what follows it stays in place.
		if (before < 0 || deepest >= Number(this.view.style.getPropertyValue('--rows')))
			this.view.style.setProperty('--rows', String(deepest + 1));
		this.reset.disabled = !this.zoomed;
		this.choose(before === this.zoomed && this.drawn.has(this.current) ? this.current :
										     this.zoomed);
		if (before !== this.zoomed)
			this.view.scrollTop =
				(this.drawn.get(this.zoomed)?.offsetTop ?? 0) - CALLERS_PIXELS;
	}
}
