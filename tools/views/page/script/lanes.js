// SPDX-License-Identifier: GPL-2.0-or-later
// The timeline's threads: a lane for each, which shows when it ran and waited, and a button that
// picks it.
import {Brush} from './brush.js';
import {picture, piledBars, shape} from './chart.js';
import {Cube, totalOf} from './cube.js';
import {box, button, element, swatch} from './dom.js';
import {Narrowing} from './selection.js';
import {change, setting} from './state.js';
import {percent} from './words.js';

const FIRST_LANES = 6;
const STATES = ['running', 'runnable', 'blocked', 'gap'];

/**
 * @param {Narrowing} selection
 * @param {number} index
 * @param {number} share Of the selected time, in percent.
 */
function threadButton(selection, index, share)
{
	const thread = selection.grid.threads[index];
	const made = button(element('code', {}, thread.name),
			    () => new Narrowing(selection.grid).toggle(thread), {
				    'aria-pressed': String(selection.picked[index]),
				    'data-key': `thread ${index}`,
				    title: thread.name
			    });

	made.append(' ', element('span', {}, String(thread.tid ?? '')), ' ',
		    element('b', {}, percent(share)));
	made.disabled = thread.tid === null;
	return made;
}

/**
 * @param {Grid} grid
 * @param {Cube} cube
 * @return {number[][][]} By thread, sum and slice.
 */
function sumsByThread(grid, cube)
{
	const all = new Narrowing(grid, '', '');
	const { slices } = all;
	const sums = cube.projection(slices > 1, true)
			     ?.add(all, grid.threads.length * slices,
				   (_, slice, thread) => thread * slices + slice) ??
		     [];

	return grid.threads.map(
		(_, thread) =>
			sums.map(each => [...each.slice(thread * slices, (thread + 1) * slices)]));
}

/**
 * @param {Grid} grid
 * @param {number[]} sums By slice.
 */
function perNanosecond({ edges }, sums)
{
	return sums.map((sum, at) => sum / (edges[at + 1] - edges[at]));
}

/**
 * Without waits, a bar is as high as the thread was busy, beside the busiest.
 * @param {Grid} grid
 * @param {number[][]} sums By thread and slice.
 * @return {(thread: number) => string[]} The outline of its bars.
 */
function activityBars(grid, sums)
{
	const rates = sums.map(each => perNanosecond(grid, each));
	// The lane of all other threads may exceed this, and is then cut off.
	const top = Math.max(...rates.map(
		(each, at) => at && grid.threads[at].tid === null ? 0 : Math.max(...each)));

	return thread => piledBars([rates[thread]], top);
}

/**
 * With waits, a bar is the slice's time, divided among the thread's states.
 * @param {ReportPage} page
 * @param {Cube[]} cubes
 * @return {((thread: number) => string[])|undefined} An outline for each state.
 */
function stateBars({ grid, states }, cubes)
{
	const sums = states ? sumsByThread(grid, cubes[states.cube]) : [];

	if (!states || !sums.flat(2).some(Boolean))
		return undefined;
	return thread => {
		const rates = sums[thread].map(each => perNanosecond(grid, each));
		const tallest =
			Math.max(...rates[0].map((_, at) => totalOf(rates.map(each => each[at]))));

		return piledBars(rates,
				 grid.threads[thread].tid === null ? tallest : 1 / states.unit);
	};
}

/**
 * @param {ReportPage} page
 * @param {Cube[]} cubes
 * @param {Timeline} timeline
 * @param {number} weight
 * @param {Brush} brush
 */
export function threadLanes(page, cubes, timeline, weight, brush)
{
	const { grid } = page;
	const selection = new Narrowing(grid);
	const sums = sumsByThread(grid, cubes[timeline.cube]).map(each => each[weight]);
	const totals = sums.map(each => totalOf(each.slice(selection.first, selection.end)));
	const states = stateBars(page, cubes);
	const bars = states ?? activityBars(grid, sums);
	const folds = grid.threads.length > FIRST_LANES + 2;
	const whole = !folds || !!setting('lanes');
	const shown = [...grid.threads.keys()].filter(thread => whole || thread < FIRST_LANES ||
								selection.picked[thread]);
	const lanes = shown.map(thread => {
		const plot = box('strip');

		if (grid.edges.length) {
			plot.append(picture(
				selection.slices,
				bars(thread).map((outline, at) => shape(STATES[at], outline))));
			brush.followPointer(plot);
		}
		return box('lane',
			   threadButton(selection, thread, 100 * totals[thread] / totalOf(totals)),
			   plot);
	});
	const more = button(whole ? 'Show fewer threads' : 'Show all threads',
			    () => change({ lanes: whole ? '' : 'all' }),
			    { class: 'link more', 'data-key': 'lanes' });
	const key = box('key', ...STATES.slice(0, -1).map(state => swatch(state, state)));

	return box(selection.byThread ? 'lanes picking' : 'lanes', ...lanes,
		   box('below', folds ? more : '', states ? key : ''));
}
