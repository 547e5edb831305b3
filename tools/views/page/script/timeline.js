// SPDX-License-Identifier: GPL-2.0-or-later
// The timeline: the heaviest functions, the mean latency and the memory traffic, slice by slice.
import {Chart, OTHERS, roundStep} from './chart.js';
import {Cube, totalOf} from './cube.js';
import {inSeconds, Narrowing, NS_PER_SECOND} from './selection.js';

/**
 * @param {Grid} grid
 * @return {import('./chart.js').Axis}
 */
function timeAxis(grid)
{
	const { edges } = grid;
	const count = edges.length - 1;
	const every = roundStep(edges[count] - edges[0], 8);
	/** @type {[number, string][]} */
	const ticks = [];

	for (let ns = Math.ceil(edges[0] / every) * every; ns < edges[count]; ns += every) {
		const slice = edges.findIndex(edge => edge > ns) - 1;

		ticks.push([
			slice + (ns - edges[slice]) / (edges[slice + 1] - edges[slice]),
			`${inSeconds(ns)} s`
		]);
	}
	/** @param {number} bar */
	const describe = bar =>
		new Narrowing(grid, edges.slice(bar, bar + 2).map(inSeconds).join()).timeWords();

	return { count, ticks, describe, gap: 0 };
}

/**
 * @param {Grid} grid
 * @param {Cube} cube
 * @return {number[][][]} Of the picked threads: by sum, row and slice.
 */
function sumsBySlice(grid, cube)
{
	const threads = new Narrowing(grid, '');
	const { slices } = threads;
	const projection = cube.projection(true, threads.byThread);
	const sums =
		projection?.add(threads, cube.rows * slices, (row, slice) => row * slices + slice);

	return (sums ?? [])
		.map(each => [...Array(projection?.packed.rows).keys()].map(
			     row => [...each.slice(row * slices, (row + 1) * slices)]));
}

/**
 * @param {Grid} grid
 * @param {Timeline} timeline
 * @param {number} weight
 * @param {number[][]} sums By row and slice.
 * @return {Stack}
 */
function functionStack({ edges }, timeline, weight, sums)
{
	const { title, unit, factor, perSecond } = timeline.charts[weight];
	/** @param {number} slice */
	const seconds = slice => perSecond ? (edges[slice + 1] - edges[slice]) / NS_PER_SECOND : 1;
	const [others, ...series] =
		sums.map((each, row) => ({
				 name: timeline.functions[row - 1] ?? OTHERS,
				 values: each.map((sum, slice) => factor * sum / seconds(slice))
			 }));

	return { title, unit, series: [...series, others] };
}

/**
 * @param {string} name
 * @param {number[][]} latencies
 * @param {number[][]} periods Both by row and slice.
 * @return {Stack}
 */
function meanStack(name, latencies, periods)
{
	const unit = name === 'weight' ? '' : 'cycles';
	const values = periods[0].map((_, slice) => {
		const [latency, period] =
			[latencies, periods].map(rows => totalOf(rows.map(row => row[slice])));

		return period ? latency / period : null;
	});

	return {
		title: `Mean ${name}${unit && ', in cycles'}`,
		unit,
		series: [{ name: '', values }]
	};
}

/**
 * @param {ReportPage} page
 * @param {SampledEvent} event
 * @param {number} weight
 * @param {Cube} cube The timeline's.
 */
export function timelineCharts({grid, bandwidth}, {timeline, weights}, weight, cube)
{
	if (!grid.edges.length)
		return [];
	const axis = timeAxis(grid);
	const sums = timeline.functions.length ? sumsBySlice(grid, cube) : [];
	const { latency, gaps } = timeline;
	const charts = [];

	if (sums.length)
		charts.push(new Chart(functionStack(grid, timeline, weight, sums[weight]), axis,
				      { gaps }));
	if (sums.length && latency !== undefined)
		charts.push(new Chart(
			meanStack(weights[latency].name, sums[latency], sums[weights.length]), axis,
			{ low: true, colours: [4] }));
	if (bandwidth.chart)
		charts.push(new Chart(bandwidth.chart, axis,
				      { limit: bandwidth.peak, colours: [2, 3] }));
	return charts;
}
