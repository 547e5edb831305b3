// SPDX-License-Identifier: GPL-2.0-or-later
// The histogram of the latencies of loads.
import {Chart} from './chart.js';
import {Cube, NO_ROOM, totalOf} from './cube.js';
import {remark} from './dom.js';
import {Narrowing} from './selection.js';

/**
 * @param {number[]} edges The first latency of each bucket.
 * @return {import('./chart.js').Axis}
 */
function latencyAxis(edges)
{
	return {
		count: edges.length,
		ticks: edges.map((edge, bar) => [bar, String(edge)]),
		describe: bar => `${edges[bar]} to ${Math.max(2 * edges[bar], 2) - 1} cycles`,
		gap: 0.08
	};
}

/**
 * @param {Histogram} histogram
 * @param {Cube} cube
 * @param {Narrowing} selection
 */
export function latencyHistogram({title, buckets, levels}, cube, selection)
{
	const found = cube.sum(selection);

	if (found?.rows !== cube.rows)
		return remark(NO_ROOM);
	const [loads, periods] = found.sums;
	// Where periods vary, as many loads as there would be with one period for all.
	const scale = totalOf(loads) / totalOf(periods) || 0;
	const series = levels.map(
		(name, level) => ({
			name,
			values: buckets.map(
				(_, at) => Math.round(scale *
						      periods[1 + level * buckets.length + at]))
		}));

	return new Chart({ title, unit: 'loads', series }, latencyAxis(buckets)).element;
}
