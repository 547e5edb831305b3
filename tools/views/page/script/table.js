// SPDX-License-Identifier: GPL-2.0-or-later
// Tables: sorted by a click on a heading, and narrowed by a search.

const FIRST_ROWS = 15;
const IDENTIFIERS = ['pid', 'tid', 'offset'];

/**
 * @param {string} text A figure as it is shown; one without a value sorts below all others.
 */
function figureOf(text)
{
	const value = Number(text.replace(/^~|%$/g, '') || NaN);

	return Number.isNaN(value) ? -Infinity : value;
}

/**
 * @param {Column} column
 * @param {string} text
 */
function tableCell(column, text)
{
	const figure = column.kind !== 'text';
	const counts = column.kind === 'figure' && !IDENTIFIERS.includes(column.name);
	const cell = element('td', { class: column.kind, 'data-name': column.name },
			     counts ? grouped(text) : text);

	if (!figure)
		cell.title = text;
	else if (text === '-' || text.startsWith('~'))
		cell.className = 'dim';
	else if (column.kind === 'heat')
		cell.style.setProperty('--share', `${Math.max(figureOf(text), 0)}%`);
	return cell;
}

/**
 * @param {Table} table
 * @param {string[]} row
 */
function tableRow(table, row)
{
	return element('tr', {}, ...table.columns.map((column, at) => tableCell(column, row[at])));
}

/**
 * @param {Column} column
 * @param {Node|string} content
 */
function tableHeading(column, content)
{
	const attributes = { scope: 'col', class: column.kind, title: column.legend ?? '' };

	return element('th', attributes, content);
}

/** @param {Table} table */
function tableLegend(table)
{
	const terms = table.columns.flatMap(
		column => column.legend ? [[column.title.replace('\n', ' '), column.legend]] : []);

	if (table.rows.some(row => row.some(text => /^~\d+%?$/.test(text))))
		terms.push(['~', 'from too few samples to be exact']);
	return box('legend',
		   ...terms.map(([term, meaning]) => element('span', {}, element('b', {}, term),
							     ` ${meaning}`)));
}

/**
 * @param {Table} table
 * @param {string} share The name of the chosen weight's column.
 * @return {number} The column that ranks the rows, or -1.
 */
function shareColumn(table, share)
{
	const name = table.ranked ?? share;
	const at = table.columns.findIndex(column => column.name === name);

	// A table by what only IBS knows has no time.
	return at < 0 && name === 'time_share' ? shareColumn(table, 'share') : at;
}

class SortableTable
{
	/**
	 * @param {Table} table
	 * @param {number} sortedBy A column, or -1 for the order given.
	 * @param {(listing: number) => void} showSource
	 */
	constructor(table, sortedBy, showSource = () => {})
	{
		const count = table.rows.length - table.sums;
		const sums = table.rows.slice(count).map(row => tableRow(table, row));

		this.table = table;
		this.showSource = showSource;
		this.order = [...Array(count).keys()];
		this.search = '';
		this.whole = false;
		this.headings = table.columns.map(
			(column, at) =>
				tableHeading(column, button(column.title, () => this.sort(at))));
		this.body = element('tbody', {});
		this.rest = sums.find(row => /\(\d+ more\)/.test(row.textContent ?? ''));
		this.more = button('', () => this.toggle(), 'link more');
		const head = element('thead', {}, element('tr', {}, ...this.headings));
		const grid = element('table', {}, head, this.body, element('tfoot', {}, ...sums));

		this.element =
			box('table', box('caption', table.caption ?? ''), box('scroll', grid),
			    this.more, tableLegend(table), ...notes(table, 'remark'));
		if (sortedBy >= 0)
			this.sort(sortedBy);
		else
			this.draw();
	}

	toggle()
	{
		this.whole = !this.whole;
		this.draw();
	}

	/** @param {string} search In lower case. */
	narrow(search)
	{
		this.search = search;
		this.draw();
	}

	/** @param {number} at */
	sort(at)
	{
		const { rows, columns } = this.table;
		const text = columns[at].kind === 'text';
		const before = this.headings[at].getAttribute('aria-sort');
		const rising = before ? before === 'descending' : text;
		const collator = new Intl.Collator('en', { numeric: true });
		/** @type {(a: string, b: string) => number} */
		const compare = text ? collator.compare : (a, b) => figureOf(a) - figureOf(b) || 0;

		this.order.sort((a, b) => (rising ? 1 : -1) * compare(rows[a][at], rows[b][at]) ||
					  a - b);
		this.headings.forEach(heading => heading.removeAttribute('aria-sort'));
		this.headings[at].setAttribute('aria-sort', rising ? 'ascending' : 'descending');
		this.draw();
	}

	/** @param {number} index */
	matches(index)
	{
		return !this.search ||
		       this.table.rows[index].some(
			       (text, at) => this.table.columns[at].kind === 'text' &&
					     text.toLowerCase().includes(this.search));
	}

	/** @param {number} index */
	row(index)
	{
		const row = tableRow(this.table, this.table.rows[index]);
		const name = row.querySelector('[data-name=symbol]');
		const listing = this.table.listings[index] ?? null;
		const label = this.table.labels?.[index] ?? name?.textContent ?? '';

		name?.replaceChildren(
			listing === null ? label :
					   button(label, () => this.showSource(listing), 'link'));
		return row;
	}

	draw()
	{
		const found = this.order.filter(index => this.matches(index));
		const shown = this.whole ? found : found.slice(0, FIRST_ROWS);

		this.body.replaceChildren(...shown.map(index => this.row(index)));
		if (!found.length && this.search) {
			const across = { colspan: String(this.headings.length), class: 'text dim' };

			this.body.append(
				element('tr', {}, element('td', across, 'No row matches.')));
		}
		// It sums what the page does not hold, not what is folded away here.
		this.rest?.toggleAttribute('hidden', shown.length < this.order.length);
		this.more.hidden = found.length <= FIRST_ROWS;
		this.more.textContent =
			this.whole ? 'Show fewer rows' : `Show all ${found.length} rows`;
	}
}

/**
 * @param {string} purpose
 * @param {(search: string) => void} narrow It gets the text in lower case.
 */
function searchField(purpose, narrow)
{
	const field =
		element('input', { type: 'search', placeholder: purpose, 'aria-label': purpose });

	field.spellcheck = false;
	field.addEventListener('input', () => narrow(field.value.trim().toLowerCase()));
	return field;
}

/**
 * One of several tables at a time, and on paper all.
 * @param {SortableTable[]} tables
 * @param {{table: number}} state Remembers which.
 */
function tabbedTables(tables, state)
{
	/** @param {number} chosen */
	const show = chosen => {
		state.table = chosen;
		tables.forEach((each, at) =>
				       each.element.classList.toggle('behind', at !== chosen));
	};
	const titles = tables.map(each => each.table.title);
	const search =
		searchField('Filter rows', text => tables.forEach(each => each.narrow(text)));

	tables.forEach((each, at) => each.element.prepend(
			       element('h3', { class: 'printed' }, titles[at])));
	show(state.table < tables.length ? state.table : 0);
	return [
		box('tools', choices('Table', titles, state.table, show), search),
		...tables.map(each => each.element)
	];
}
