// SPDX-License-Identifier: GPL-2.0-or-later
// Choosing a stretch of time in any plot of the timeline, with the pointer or with keys.
import {barAt, Chart} from './chart.js';
import {bindKeys, box} from './dom.js';
import {Narrowing, selectSlices} from './selection.js';
import {change} from './state.js';

export class Brush
{
	/**
	 * @param {Grid} grid
	 * @param {HTMLElement} parent Of all plots, which show one stretch.
	 */
	constructor(grid, parent)
	{
		this.grid = grid;
		this.slices = grid.edges.length - 1;
		this.parent = parent;
	}

	/**
	 * Veils what lies outside these slices.
	 * @param {number} first
	 * @param {number} end
	 */
	show(first, end)
	{
		this.parent.style.setProperty('--before', `${100 * first / this.slices}%`);
		this.parent.style.setProperty('--after', `${100 - 100 * end / this.slices}%`);
		this.parent.classList.toggle('brushed', end - first < this.slices);
	}

	showSelection()
	{
		const { first, end } = new Narrowing(this.grid);

		this.show(first, end);
	}

	/**
	 * A drag selects, and a click without one selects all again.
	 * @param {HTMLElement} plot
	 */
	followPointer(plot)
	{
		let start = -1, startX = 0;
		/**
		 * @param {PointerEvent} event
		 * @return {[number, number]}
		 */
		const stretch = event => {
			const now = barAt(plot, this.slices, event);

			return Math.abs(event.clientX - startX) < 3 ?
				       [0, this.slices] :
				       [Math.min(start, now), Math.max(start, now) + 1];
		};

		plot.append(box('veil before'), box('veil after'));
		plot.addEventListener('pointerdown', event => {
			if (event.button)
				return;
			[start, startX] = [barAt(plot, this.slices, event), event.clientX];
			plot.setPointerCapture(event.pointerId);
		});
		plot.addEventListener('pointermove',
				      event => start < 0 || this.show(...stretch(event)));
		plot.addEventListener('pointerup',
				      event => start < 0 ||
					       selectSlices(this.grid, ...stretch(event)));
		plot.addEventListener('lostpointercapture', () => {
			start = -1;
			this.showSelection();
		});
	}

	/**
	 * Shift and the arrows select, as they do in text. The chart itself moves its cursor.
	 * @param {Chart} chart
	 */
	followKeys(chart)
	{
		let anchor = -1, previous = chart.bar;
		/** @param {KeyboardEvent} press */
		const extend = ({ shiftKey }) => {
			const goesOn = anchor >= 0;

			if (!shiftKey || !goesOn)
				anchor = shiftKey ? previous : -1;
			previous = chart.bar;
			if (shiftKey)
				selectSlices(this.grid, Math.min(anchor, chart.bar),
					     Math.max(anchor, chart.bar) + 1, goesOn);
		};

		chart.plot.addEventListener('mousemove',
					    () => [anchor, previous] = [-1, chart.bar]);
		bindKeys(chart.plot, {
			ArrowLeft: extend,
			ArrowRight: extend,
			Enter: () => selectSlices(this.grid, chart.bar, chart.bar + 1),
			Escape: () => change({ time: '' }),
		});
	}
}
