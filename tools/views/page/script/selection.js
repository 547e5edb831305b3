// SPDX-License-Identifier: GPL-2.0-or-later
// The slices of time and the threads that the page is narrowed to.
import {change, setting} from './state.js';

export const SELECTION_SETTINGS = ['time', 'threads'];
export const NS_PER_SECOND = 1e9;

/** @param {number} ns */
export function inSeconds(ns)
{
	return (ns / NS_PER_SECOND).toFixed(9).replace(/\.?0+$/, '');
}

/**
 * @param {Grid} grid
 * @param {string} seconds
 * @return {number|undefined} The index of the nearest edge, if that is a time.
 */
function nearestEdge({ edges }, seconds)
{
	const distances = edges.map(edge => Math.abs(edge - parseFloat(seconds) * NS_PER_SECOND));
	const nearest = distances.indexOf(Math.min(...distances));

	return nearest < 0 ? undefined : nearest;
}

/**
 * @param {Grid} grid
 * @param {number} first
 * @param {number} end
 * @param {boolean} minor As for change().
 */
export function selectSlices({edges}, first, end, minor = false)
{
	const all = !first && end === edges.length - 1;

	change({ time: all ? '' : `${inSeconds(edges[first])},${inSeconds(edges[end])}` }, minor);
}

export class Narrowing
{
	/** @param {Grid} grid */
	constructor(grid, time = setting('time'), threads = setting('threads'))
	{
		const [from, to = ''] = time.split(',');
		const tids = threads.split(',');

		this.grid = grid;
		this.slices = Math.max(grid.edges.length - 1, 1);
		this.first = Math.min(nearestEdge(grid, from) ?? 0, this.slices - 1);
		this.end = Math.max(nearestEdge(grid, to) ?? this.slices, this.first + 1);
		this.picked =
			grid.threads.map(({ tid }) => tid !== null && tids.includes(`${tid}`));
		this.threads = grid.threads.filter((_, index) => this.picked[index]);
		this.byTime = this.end - this.first < this.slices;
		this.byThread = this.threads.length > 0;
		this.narrowed = this.byTime || this.byThread;
	}

	/**
	 * @param {number} slice
	 * @param {number} thread
	 */
	holds(slice, thread)
	{
		return slice >= this.first && slice < this.end &&
		       (!this.byThread || this.picked[thread]);
	}

	/** @param {Thread} thread */
	toggle(thread)
	{
		const others = this.threads.filter(each => each !== thread);
		const threads = others.length < this.threads.length ? others : [...others, thread];

		change({ threads: threads.map(each => each.tid).join() });
	}

	timeWords()
	{
		const [from, to] = [this.first, this.end].map(at => this.grid.edges[at]);
		const step = this.grid.edges[this.first + 1] - from;
		const precision = 10 ** (Math.floor(Math.log10(step)) - 1);
		/** @param {number} ns */
		const rounded = ns => inSeconds(Math.round(ns / precision) * precision);

		return `${rounded(from)} to ${rounded(to)} s`;
	}

	threadWords()
	{
		const [{ name, tid }, ...more] = this.threads;

		return more.length ? `${this.threads.length} threads` : `${name} ${tid}`;
	}

	/** To follow a subtitle. */
	words()
	{
		return (this.byTime ? `, ${this.timeWords()}` : '') +
		       (this.byThread ? `, ${this.threadWords()}` : '');
	}

	/**
	 * The command that selects the same samples.
	 * @param {ReportPage} page
	 */
	command({ command, where })
	{
		const { edges, clipped } = this.grid;
		const from = this.first || clipped ? inSeconds(edges[this.first]) : '';
		const to = this.end < this.slices || clipped ? inSeconds(edges[this.end]) : '';
		const conditions =
			[where, this.threads.map(({ tid }) => `tid == ${tid}`).join(' || ')];
		const words = [command];

		if (from || to)
			words.push(`--time ${from},${to}`);
		for (const condition of conditions)
			if (condition)
				words.push(`-w '${condition.replaceAll('\'', '\'\\\'\'')}'`);
		return words.join(' ');
	}
}
