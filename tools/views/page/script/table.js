// SPDX-License-Identifier: GPL-2.0-or-later
// Tables: one of several at a time, sorted by a click on a heading, and filtered by a search.
import {box,
	button,
	choices,
	chosen,
	element,
	link,
	notes,
	searchField,
	searchText} from './dom.js';
import {TableSums} from './formula.js';
import {change, setting} from './state.js';
import {figureOf, grouped} from './words.js';

const FIRST_ROWS = 15;
const MORE_ROWS = 50; // at a time, since a browser takes long to lay out hundreds
// These say less than a row's other names, so they follow its figures.
const LESSER_NAMES = ['dso', 'level', 'Function', 'In the\nlibrary', 'member_type', 'verdict'];
const COLLATOR = new Intl.Collator('en', { numeric: true });

/**
 * @param {Column} column
 * @param {string} text
 */
export function tableCell(column, text)
{
	const cell = element('td', { class: column.kind, 'data-name': column.name },
			     column.kind === 'figure' ? grouped(text) : text);

	if (column.kind === 'name')
		cell.title = text;
	else if (text === '-' || text.startsWith('~'))
		cell.className = 'dim';
	else if (column.kind === 'heat')
		cell.style.setProperty('--share', `${Math.max(figureOf(text), 0)}%`);
	return cell;
}

/**
 * @param {Column} column
 * @param {Node|string} content
 */
export function tableHeading(column, content)
{
	const attributes = { scope: 'col', class: column.kind, title: column.legend ?? '' };

	return element('th', attributes, content);
}

/** @param {Table} table */
export function tableLegend(table)
{
	const terms = table.columns.flatMap(
		column => column.legend ? [[column.title.replace('\n', ' '), column.legend]] : []);
	/** @param {RegExp} pattern */
	const has = pattern => table.rows.some(row => row.some(text => pattern.test(text)));

	if (has(/^~\d+%?$/))
		terms.push(['~', 'from too few samples to be exact']);
	if (has(/^\u2265[\d.]+%$/))
		terms.push(['\u2265', 'at least, since the page lacks the rarest stacks']);
	return box('legend',
		   ...terms.map(([term, meaning]) => element('span', {}, element('b', {}, term),
							     ` ${meaning}`)));
}

/**
 * @param {Table} table
 * @return {number[]} Its columns that are not blank. Names come first, where any window has room.
 */
function columnOrder({ columns, rows })
{
	const used = [...columns.keys()].filter(at => !rows.length || rows.some(row => row[at]));
	const names = used.filter(at => columns[at].kind === 'name');
	const telling = names.filter(at => !LESSER_NAMES.includes(columns[at].name));

	return [...new Set([...telling.length ? telling : names.slice(-1), ...used])];
}

/**
 * @typedef {object} TableSource How the rows of a table are got and shown. All is optional.
 * @property {string} [sortedBy] The column, unless the reader chooses another.
 * @property {() => TableSums|undefined} [sums] To add up the rows that match.
 * @property {number[]} [only] These rows.
 * @property {(table: Table, row: number) => Record<string, string>|null} [target] Of a row's link.
 */

class TableView
{
	/**
	 * @param {Table} table
	 * @param {string} id It starts the names of its settings.
	 * @param {TableSource} source
	 */
	constructor(table, id, source)
	{
		const [name, direction] = setting(`${id}-sort`).split(',');
		/** @param {string|undefined} wanted */
		const find = wanted => table.columns.findIndex(column => column.name === wanted);

		this.table = table;
		this.id = id;
		this.source = source;
		this.columns = columnOrder(table);
		this.sorted = find(name) < 0 ? find(source.sortedBy) : find(name);
		this.rising = find(name) >= 0 && direction === 'rising';
	}

	/**
	 * A cell's text as it is shown, which is also what is searched and sorted.
	 * @param {number} row
	 * @param {number} at
	 */
	shown(row, at)
	{
		const { columns, labels, rows } = this.table;
		const isSum = row >= rows.length - this.table.sums;

		return (columns[at].name === 'symbol' && !isSum && labels?.[row]) || rows[row][at];
	}

	/** @param {number} row */
	matches(row)
	{
		const search = searchText(`${this.id}-filter`);
		const isKey = (/** @type {number} */ at) => ['key', 'name'].includes(
			this.table.columns[at].kind);

		if (!this.table.rows[row].length || this.source.only?.includes(row) === false)
			return false;
		return !search || this.columns.filter(isKey).some(
					  at => this.shown(row, at).toLowerCase().includes(search));
	}

	/** @param {number[]} rows */
	sort(rows)
	{
		const column = this.table.columns[this.sorted];

		if (!column)
			return;
		const texts = this.table.rows.map(
			(row, at) => row.length ? this.shown(at, this.sorted) : '');
		const figures = texts.map(figureOf);
		/** @type {(a: number, b: number) => number} */
		const compare = column.kind === 'name' ?
					(a, b) => COLLATOR.compare(texts[a], texts[b]) :
					(a, b) => figures[a] - figures[b] || 0;

		rows.sort((a, b) => this.rising ? compare(a, b) : compare(b, a));
	}

	/** @param {number} at */
	heading(at)
	{
		const column = this.table.columns[at];
		const rising = at === this.sorted ? !this.rising : column.kind === 'name';
		const sort = () =>
			change({ [`${this.id}-sort`]: column.name + (rising ? ',rising' : '') });
		const heading =
			tableHeading(column, button(column.title, sort,
						    { 'data-key': `${this.id} ${column.name}` }));

		if (at === this.sorted)
			heading.setAttribute('aria-sort', this.rising ? 'ascending' : 'descending');
		return heading;
	}

	/** @param {string[]} texts */
	cells(texts)
	{
		return this.columns.map(at => tableCell(this.table.columns[at], texts[at]));
	}

	/** @param {number} row */
	row(row)
	{
		const cells = this.cells(this.table.rows[row]);
		const target = this.source.target?.(this.table, row);

		cells.forEach((cell, place) => {
			const text = this.shown(row, this.columns[place]);

			if (!place && target)
				cell.replaceChildren(link(text, target));
			else if (cell.className === 'name')
				cell.replaceChildren(text);
		});
		return element('tr', {}, ...cells);
	}

	/**
	 * The label of a sum goes into the first column, wherever the text report has it.
	 * @param {string[]} texts
	 */
	sumRow(texts)
	{
		const at = texts.findIndex(text => text.startsWith('('));
		const moved = [...texts];

		if (at >= 0)
			[moved[this.columns[0]], moved[at]] = [texts[at], texts[this.columns[0]]];
		return element('tr', {}, ...this.cells(moved));
	}

	/**
	 * @param {number[]} found
	 * @param {boolean} whole Whether every row is shown.
	 */
	sumRows(found, whole)
	{
		const { rows, sums } = this.table;
		const filtered = searchText(`${this.id}-filter`) || this.source.only;
		const matching = filtered && found.length > 1 &&
				 this.source.sums?.()?.sumOfRows(`(these ${found.length})`, found);
		// The row for what the page lacks must not pass for what is only folded away here.
		const others =
			rows.slice(rows.length - sums)
				.filter(row => (whole && !filtered) ||
					       !row.some(text => /^\(\d+ more\)$/.test(text)));

		return [...matching ? [matching] : [], ...others].map(row => this.sumRow(row));
	}

	/**
	 * @param {number} count Of the rows that may be shown.
	 * @param {number} found
	 */
	foldButtons(count, found)
	{
		/** @type {(label: string, rows: string) => HTMLElement} */
		const fold = (label, rows) =>
			button(label, () => change({ [`${this.id}-rows`]: rows }),
			       { class: 'link more', 'data-key': `${this.id} fold` });

		return box('',
			   count < found ?
				   fold(`Show more of ${found} rows`, `${count + MORE_ROWS}`) :
				   '',
			   Math.min(count, found) > FIRST_ROWS ? fold('Show fewer', '') : '');
	}

	draw()
	{
		const { table, id } = this;
		const found = [...Array(table.rows.length - table.sums).keys()].filter(
			row => this.matches(row));
		const count = Math.max(Number(setting(`${id}-rows`)) || 0, FIRST_ROWS);
		const whole = count >= found.length;

		this.sort(found);
		const rows = found.slice(0, count).map(row => this.row(row));
		const across = { colspan: String(this.columns.length), class: 'name dim' };
		const none = element('tr', {}, element('td', across, 'No row matches.'));
		const headings = element('tr', {}, ...this.columns.map(at => this.heading(at)));
		const grid = element('table', {}, element('thead', {}, headings),
				     element('tbody', {}, ...rows.length ? rows : [none]),
				     element('tfoot', {}, ...this.sumRows(found, whole)));

		return box('table', element('h3', { class: 'printed' }, table.title),
			   box('caption', table.caption ?? ''), box('scroll', grid),
			   this.foldButtons(count, found.length), tableLegend(table),
			   ...notes(table));
	}
}

/**
 * @param {Table} table
 * @param {string} id
 * @param {TableSource} source
 */
export function drawTable(table, id, source = {})
{
	return new TableView(table, id, source).draw();
}

/** The tables of one section. Paper gets all of them. */
export class TableTabs
{
	/** @param {string} id Of the section; also the setting that chooses a table. */
	constructor(id)
	{
		this.id = id;
		this.settings = [id, `${id}-sort`, `${id}-filter`, `${id}-rows`];
		this.tabs = box('tabs');
		this.view = box('');
		this.paper = box('printed');
		this.tools = box('tools', this.tabs, searchField(`${id}-filter`, 'Filter rows'));
		this.elements = [this.tools, this.view, this.paper];
		this.printOthers = () => {};
		addEventListener('beforeprint', () => this.printOthers());
		addEventListener('afterprint', () => this.paper.replaceChildren());
	}

	/**
	 * @param {Table[]} tables
	 * @param {(table: Table) => HTMLElement} draw
	 */
	show(tables, draw)
	{
		const titles = tables.map(table => table.title);
		const index = chosen(this.id, titles);

		this.tools.hidden = !tables.length;
		this.tabs.replaceChildren(tables.length > 1 ? choices(this.id, titles, index) : '');
		this.view.replaceChildren(tables.length ? draw(tables[index]) : '');
		this.printOthers = () => this.paper.replaceChildren(
			...tables.filter((_, at) => at !== index).map(draw));
	}
}
