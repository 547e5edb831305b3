// SPDX-License-Identifier: GPL-2.0-or-later
// A table's figures for a selection. The formulas are those of query/metric.c, on a cube's sums.
import {NO_ROOM, totalOf} from './cube.js';
import {fixed} from './words.js';

const Z_95 = 1.959964;
const ROUGH_BELOW = 10;

/**
 * How far the farther end of Wilson's interval is from a share, in percent.
 * @param {Formula} formula
 * @param {number[]} row
 * @param {number[]} all
 */
function shareError({ of, per, count }, row, all)
{
	const p = row[of] / all[of];
	const variance = ((1 - p) ** 2 * row[per] + p * p * (all[per] - row[per])) / all[of] ** 2;
	const n = variance > 0 && p < 1 ? p * (1 - p) / variance : all[count];
	const k = Z_95 * Z_95 / n;
	const middle = (p + k / 2) / (1 + k);
	const reach = Math.sqrt(k * p * (1 - p) + k * k / 4) / (1 + k);

	return 100 * Math.max(p - Math.max(middle - reach, 0), Math.min(middle + reach, 1) - p);
}

/**
 * @param {Formula} formula
 * @param {number[]} row
 */
function greatestChoice({ of, per, choices = [] }, row)
{
	const order = [...choices.keys()].sort((a, b) => row[of + b] - row[of + a] ||
							 row[per + b] - row[per + a]);

	return choices[order[0]];
}

/**
 * @param {number} value
 * @param {string} unit
 */
function spell(value, unit, rough = false)
{
	if (!Number.isFinite(value))
		return '-';
	return rough ? `~${fixed(value, 0)}${unit}` : fixed(value, unit ? 2 : 1) + unit;
}

/**
 * @param {Formula} formula
 * @param {number[]} row The sums of one row, or of several together.
 * @param {number[]} all Those of the selection.
 * @param {boolean} single
 */
function evaluate(formula, row, all, single)
{
	const { of, per, count } = formula;

	switch (formula.kind) {
	case 'count':
		return String(row[of]);
	case 'share':
		return spell(100 * row[of] / all[of], '%');
	case 'rate':
		return spell(100 * row[of] / row[per], '%', row[count] < ROUGH_BELOW);
	case 'mean':
		return spell(row[of] / row[per], '', row[count] < ROUGH_BELOW);
	case 'error':
		return single ? spell(shareError(formula, row, all), '%') : '';
	case 'choice':
		return single ? greatestChoice(formula, row) : '';
	default:
		return '';
	}
}

/** @param {Column} column */
function isLabel(column)
{
	return !column.formula && (column.kind === 'key' || column.kind === 'name');
}

/**
 * @typedef {object} Totals Of functions with their callees.
 * @property {Float64Array[]} shares By weight, and by row of the table of functions.
 * @property {boolean} exact Otherwise they are lower bounds.
 */

export class TableSums
{
	/**
	 * @param {Table} table
	 * @param {{sums: Float64Array[], rows: number}} cube
	 */
	constructor(table, { sums, rows })
	{
		this.table = table;
		this.sums = sums;
		this.held = rows - 1;
		this.all = sums.map(totalOf);
	}

	/**
	 * A row that adds up others.
	 * @param {string} label
	 * @param {number[]} sums
	 */
	sumRow(label, sums)
	{
		const { columns } = this.table;
		const last = columns.map(isLabel).lastIndexOf(true);

		return columns.map(({ formula }, at) => {
			if (formula)
				return evaluate(formula, sums, this.all, false);
			return at === last ? label : '';
		});
	}

	/**
	 * @param {string} label
	 * @param {number[]} rows
	 */
	sumOfRows(label, rows)
	{
		return this.sumRow(label,
				   this.sums.map(sums => totalOf(rows.map(row => sums[row + 1]))));
	}

	/**
	 * @param {number} index
	 * @param {Totals|undefined} totals
	 * @return {string[]} Empty if the selection has nothing of it.
	 */
	row(index, totals)
	{
		const { columns, rows, partial } = this.table;
		const sums = this.sums.map(each => each[index + 1]);
		const sampled = sums.some(Boolean);

		if (index >= this.held || !(sampled || partial || totals?.shares[0][index]))
			return [];
		return columns.map(({ formula }, at) => {
			if (!formula)
				return rows[index][at];
			if (formula.kind !== 'total')
				return rows[index][at] && evaluate(formula, sums, this.all, true);
			const own = 100 * sums[formula.per] / this.all[formula.per];
			const share = Math.max(totals?.shares[formula.of][index] ?? NaN, own);

			return (totals?.exact || !share ? '' : '\u2265') + spell(share, '%');
		});
	}

	/**
	 * The table as the selection has it. A column that cannot be added up is left blank.
	 * @param {Totals|undefined} totals
	 * @return {Table}
	 */
	narrowed(totals)
	{
		const { columns, partial } = this.table;
		const count = this.table.rows.length - this.table.sums;
		const lost = columns.filter(column => !column.formula && !isLabel(column));
		const rest = this.sums.map(sums => sums[0]);
		const rows = [...Array(count).keys()].map(
			index =>
				this.row(index, totals)
					.map((text, at) => lost.includes(columns[at]) ? '' : text));
		const notes = [];

		if (!partial && rest.some(Boolean))
			rows.push(this.sumRow('(others)', rest));
		if (!partial && this.all.some(Boolean))
			rows.push(this.sumRow('(all)', this.all));
		if (this.held < count || (!partial && rest.some(Boolean)))
			notes.push(`For this selection the page holds only the ${
				this.held} rows that are heaviest in the whole recording.`);
		if (lost.length)
			notes.push(`Known only for the whole recording: ${
				lost.map(column => column.title.replace('\n', ' ')).join(', ')}.`);
		// A caption may have the whole recording's counts.
		const caption = this.table.caption?.replace(/ the \d+ loads/, ' the loads');

		return {...this.table, caption, rows, sums: rows.length - count, notes };
	}
}

/**
 * What stands for a table that the selection cannot be applied to.
 * @param {Table} table
 * @return {Table}
 */
export function notNarrowed(table)
{
	if (table.cube === undefined)
		return {
			...table,
			notes: ['This table is of the whole recording.', ...table.notes]
		};
	return {...table, rows: [], sums: 0, notes: [NO_ROOM] };
}
