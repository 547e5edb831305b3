// SPDX-License-Identifier: GPL-2.0-or-later
// The source of one function at a time, each line with its figures.

/**
 * @param {Table} table
 * @return {Table}
 */
function withoutBlankColumns(table)
{
	const used = table.columns.map((_, at) => table.rows.some(row => row[at]));

	return {
		...table,
		columns: table.columns.filter((_, at) => used[at]),
		rows: table.rows.map(row => row.filter((_, at) => used[at]))
	};
}

class SourceView
{
	/**
	 * @param {Table[]} listings
	 * @param {string} share The name of the chosen weight's column.
	 * @param {{listing: number}} state Remembers which is shown.
	 */
	constructor(listings, share, state)
	{
		this.listings = listings;
		this.share = share;
		this.state = state;
		this.chooser = element('select', { 'aria-label': 'Function' },
				       ...listings.map(listing => new Option(listing.title)));
		this.view = box('listing');
		this.elements = [box('tools', this.chooser), this.view];
		this.chooser.addEventListener('change',
					      () => this.show(this.chooser.selectedIndex));
	}

	/**
	 * It must be in the document, to scroll to its heaviest line.
	 * @param {number} index
	 */
	show(index)
	{
		const listing = withoutBlankColumns(this.listings[index]);
		const at = shareColumn(listing, this.share);
		const shares = listing.rows.map(row => Math.max(figureOf(row[at] ?? ''), 0));
		const most = Math.max(...shares);
		const rows = listing.rows.map(row => tableRow(listing, row));
		const headings = listing.columns.map(column => tableHeading(column, column.title));
		const scroll =
			box('scroll', element('table', {},
					      element('thead', {}, element('tr', {}, ...headings)),
					      element('tbody', {}, ...rows)));

		rows.forEach((row, line) => row.style.setProperty(
				     '--heat', `${shares[line] / (most || 1) * 100}%`));
		scroll.tabIndex = 0;
		this.chooser.selectedIndex = this.state.listing = index;
		this.view.replaceChildren(element('h3', { class: 'printed' }, listing.title),
					  ...notes(listing, 'remark'), scroll,
					  tableLegend(listing));
		scroll.scrollTop =
			(rows[shares.indexOf(most)]?.offsetTop ?? 0) - scroll.clientHeight / 2;
	}

	/** @param {number} index */
	visit(index)
	{
		this.show(index);
		this.chooser.focus({ preventScroll: true });
		this.view.closest('section')?.scrollIntoView();
	}
}
