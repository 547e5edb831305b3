// SPDX-License-Identifier: GPL-2.0-or-later
// The source of one function at a time, each line with its figures.
import {box, element, notes, remark} from './dom.js';
import {change, setting} from './state.js';
import {tableCell, tableHeading, tableLegend} from './table.js';
import {figureOf, hashOf} from './words.js';

const WIDE_PIXELS = 1100;

/**
 * It goes by the function's name, and so outlasts a change of event.
 * @param {Table[]} listings
 * @param {number} index
 */
function listingId(listings, index)
{
	const { title } = listings[index];
	const namesakes = listings.slice(0, index).filter(each => each.title === title).length;

	return hashOf(title + namesakes).toString(36);
}

/**
 * The settings that show a listing.
 * @param {Table[]} listings
 * @param {number} index
 * @param {string} line As in "file.c:12", or empty for its heaviest.
 */
export function sourceTarget(listings, index, line = '')
{
	return { source: listingId(listings, index), line, at: 'source' };
}

/**
 * Source has a heading for each file. Assembly names the file of each line but the function's own.
 * @param {Table} listing
 * @param {string} line
 * @return {number[]}
 */
export function rowsOfLine({columns, rows}, line)
{
	const at = columns.findIndex(column => column.name === 'line');
	const [, file, number] = /^(.*):(\d+)$/.exec(line) ?? [];
	let heading = '';
	const named = [...rows.keys()].filter(row => line && rows[row][at] === line);
	const numbered = [...rows.keys()].filter(row => {
		if (!rows[row][at] && rows[row][columns.length - 1].startsWith('--- '))
			heading = rows[row][columns.length - 1].replace(/^--- (.*\/)?/, '');
		return number && rows[row][at] === number && (!heading || heading === file);
	});

	return named.length ? named : numbered;
}

/**
 * @param {Table} listing
 * @return {number[]} Those that are not blank. In a narrow window only the shares precede the code.
 */
function listingColumns({ columns, rows })
{
	const used = [...columns.keys()].filter(at => rows.some(row => row[at]));
	const first = used.filter(at => innerWidth >= WIDE_PIXELS || columns[at].kind !== 'figure');

	return [...new Set([...first, ...used])];
}

export class SourceView
{
	constructor()
	{
		this.chooser = element('select', { 'aria-label': 'Function' });
		this.view = box('listing');
		this.elements = [box('tools', this.chooser), this.view];
		this.chooser.addEventListener(
			'change', () => change({ source: this.chooser.value, line: '' }));
	}

	/**
	 * It must be in the document, to scroll to its line.
	 * @param {Sources} sources
	 * @param {string} weight The name of a column.
	 */
	show(sources, weight)
	{
		const { listings } = sources;
		const ids = listings.map((_, index) => listingId(listings, index));
		const index = ids.indexOf(setting('source'));

		this.chooser.replaceChildren(...listings.map(
			(listing, at) => new Option(listing.caption ?? listing.title, ids[at])));
		this.chooser.selectedIndex = Math.max(index, 0);
		this.chooser.hidden = !listings.length;
		this.view.replaceChildren();
		if (listings.length)
			this.draw(listings[Math.max(index, 0)], weight,
				  index < 0 ? '' : setting('line'));
		this.view.append(...notes(sources));
	}

	/**
	 * @param {Table} listing
	 * @param {string} weight
	 * @param {string} line
	 */
	draw(listing, weight, line)
	{
		const { columns } = listing;
		const used = listingColumns(listing);
		const heat = [weight, 'share']
				     .map(name => columns.findIndex(column => column.name === name))
				     .find(at => at >= 0) ??
			     0;
		const shares = listing.rows.map(row => Math.max(figureOf(row[heat]), 0));
		const most = Math.max(...shares);
		const marked = rowsOfLine(listing, line).sort((a, b) => shares[b] - shares[a]);
		const rows = listing.rows.map(
			row => element('tr', {},
				       ...used.map(at => tableCell(columns[at], row[at]))));
		const headings = used.map(at => tableHeading(columns[at], columns[at].title));
		const scroll =
			box('scroll', element('table', {},
					      element('thead', {}, element('tr', {}, ...headings)),
					      element('tbody', {}, ...rows)));

		rows.forEach((row, at) => row.style.setProperty(
				     '--heat', `${shares[at] / (most || 1) * 100}%`));
		marked.forEach(at => rows[at].setAttribute('aria-current', 'true'));
		scroll.tabIndex = 0;
		if (line && !marked.length)
			this.view.append(remark(
				`${line} is not listed here; \`zibs annotate\` shows every line.`,
				'note'));
		this.view.append(element('h3', { class: 'printed' }, listing.title),
				 ...notes(listing), scroll, tableLegend(listing));
		scroll.scrollTop = (rows[marked[0] ?? shares.indexOf(most)]?.offsetTop ?? 0) -
				   scroll.clientHeight / 2;
	}
}
