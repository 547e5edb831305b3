// SPDX-License-Identifier: GPL-2.0-or-later
// Sums by row, slice and thread, from which any selection's figures are added up.
import {Narrowing} from './selection.js';

/** @param {string} base64 */
async function inflate(base64)
{
	const text = atob(base64);
	const bytes = new Uint8Array(text.length);

	for (let at = 0; at < text.length; at++)
		bytes[at] = text.charCodeAt(at);
	const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream('deflate'));

	return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * @param {Uint8Array} bytes LEB128 numbers, which may be too large for bitwise operators.
 * @param {number} count How many are in each column.
 * @param {number[]} factors
 */
function readColumns(bytes, count, factors)
{
	let at = 0;

	return factors.map(factor => {
		const column = new Float64Array(factor ? count : 0);

		for (let entry = 0; entry < column.length; entry++) {
			let value = 0, scale = factor;

			for (; bytes[at] >= 128; scale *= 128)
				value += (bytes[at++] - 128) * scale;
			column[entry] = value + bytes[at++] * scale;
		}
		return column;
	});
}

class Projection
{
	/**
	 * @param {PackedProjection} packed
	 * @param {Uint8Array} bytes
	 */
	constructor(packed, bytes)
	{
		this.packed = packed;
		this.bytes = bytes;
		/** @type {Float64Array[]|undefined} */
		this.columns = undefined;
	}

	/**
	 * Adds the selected entries to the places that they are given.
	 * @param {Narrowing} selection
	 * @param {number} size How many places there are.
	 * @param {(row: number, slice: number, thread: number) => number} place
	 * @return {Float64Array[]} By sum and place.
	 */
	add(selection, size, place)
	{
		const { rows, entries, factors } = this.packed;
		const threads = this.packed.threads ? selection.grid.threads.length : 1;

		this.columns ??= readColumns(this.bytes, entries, [1, ...factors]);
		const [steps, ...columns] = this.columns;
		const places = new Int32Array(entries);

		for (let entry = 0, position = 0; entry < entries; entry++) {
			position += steps[entry];
			const cell = Math.floor(position / rows);
			const slice = Math.floor(cell / threads), thread = cell - slice * threads;

			places[entry] = selection.holds(slice, thread) ?
						place(position - cell * rows, slice, thread) :
						-1;
		}
		return columns.map(column => {
			const sums = new Float64Array(size);

			for (let entry = 0; entry < column.length; entry++)
				if (places[entry] >= 0)
					sums[places[entry]] += column[entry];
			return sums;
		});
	}
}

export class Cube
{
	/**
	 * @param {number} rows
	 * @param {Projection[]} projections
	 */
	constructor(rows, projections)
	{
		this.rows = rows;
		this.projections = projections;
	}

	/** @param {PackedCube} packed */
	static async unpack({ rows, projections })
	{
		const pending = projections.map(
			async each => new Projection(each, await inflate(each.data)));

		return new Cube(rows, await Promise.all(pending));
	}

	/**
	 * Of those that keep apart what is asked for, the one with the most rows.
	 * @param {boolean} slices
	 * @param {boolean} threads
	 * @return {Projection|undefined}
	 */
	projection(slices, threads)
	{
		return this.projections
			.filter(({ packed }) =>
					packed.slices >= slices && packed.threads >= threads)
			.sort(({ packed: a }, { packed: b }) =>
				      b.rows - a.rows || a.entries - b.entries)[0];
	}

	/**
	 * @param {Narrowing} selection
	 * @return {{sums: Float64Array[], rows: number}|undefined} The sums by row, and how many of
	 *         the rows have theirs. Nothing if the page had no room for such a selection.
	 */
	sum(selection)
	{
		const projection = this.projection(selection.byTime, selection.byThread);

		return projection && {
			sums: projection.add(selection, this.rows, row => row),
			rows: projection.packed.rows
		};
	}
}

export const NO_ROOM = 'The page had no room to narrow this by time and by thread at once.';

/** @param {Iterable<number>} values */
export function totalOf(values)
{
	let total = 0;

	for (const value of values)
		total += value;
	return total;
}
