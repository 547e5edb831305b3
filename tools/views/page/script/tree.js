// SPDX-License-Identifier: GPL-2.0-or-later
// A call tree's shape, and sums over it. A frame is a number, and the root is 0.
import {hashOf} from './words.js';

export class FrameTree
{
	/** @param {CallTree} tree */
	constructor({ routines, callers, frames, pruned })
	{
		const names =
			routines.map(({ name, dso, kind }) => hashOf(`${kind} ${dso} ${name}`));

		this.routines = routines;
		this.callers = callers;
		this.frames = frames;
		this.pruned = pruned;
		/** @type {number[][]} */
		this.callees = frames.map(() => []);
		this.depths = new Uint32Array(frames.length);
		// They go by the names on the stack, and so outlast a change of event.
		this.ids = new Uint32Array(frames.length);
		const taken = new Set();

		for (let frame = 1; frame < frames.length; frame++) {
			const caller = callers[frame];

			this.callees[caller].push(frame);
			this.depths[frame] = this.depths[caller] + 1;
			this.ids[frame] =
				Math.imul(this.ids[caller], 0x9e3779b1) + names[frames[frame]];
			while (taken.has(this.ids[frame]))
				this.ids[frame]++;
			taken.add(this.ids[frame]);
		}
	}

	/** @param {number} frame */
	routine(frame)
	{
		return this.routines[this.frames[frame]];
	}

	/**
	 * @param {number} frame
	 * @return {string} For a URL; empty for the root.
	 */
	id(frame)
	{
		return frame ? this.ids[frame].toString(36) : '';
	}

	/**
	 * @param {string} id
	 * @return {number} The root, if no frame has it.
	 */
	find(id)
	{
		return Math.max(this.ids.indexOf(parseInt(id, 36)), 0);
	}

	/**
	 * @param {Float64Array} own By frame.
	 * @return {Float64Array} The same with all callees.
	 */
	withCallees(own)
	{
		const totals = own.slice();

		for (let frame = totals.length - 1; frame > 0; frame--)
			totals[this.callers[frame]] += totals[frame];
		return totals;
	}

	/**
	 * Adds up the frames of each group. Where one is below another, as in recursion, only the
	 * outer counts.
	 * @param {ArrayLike<number>} totals By frame, with callees.
	 * @param {number} count Of groups.
	 * @param {(routine: Routine) => number|undefined} groupOf
	 * @return {Float64Array} By group, in percent of the root.
	 */
	sharesOfGroups(totals, count, groupOf)
	{
		const groups = this.routines.map(groupOf);
		const shares = new Float64Array(count), open = new Uint32Array(count);
		// A negative entry leaves the frame again.
		const pending = [...this.callees[0] ?? []];

		for (let entry; (entry = pending.pop());) {
			const group = groups[this.frames[Math.abs(entry)]];

			if (group !== undefined && entry < 0) {
				open[group]--;
				continue;
			}
			if (group !== undefined) {
				shares[group] += open[group]++ ? 0 : totals[entry];
				pending.push(-entry);
			}
			for (const callee of this.callees[entry])
				if (totals[callee])
					pending.push(callee);
		}
		return shares.map(sum => 100 * sum / totals[0]);
	}
}
