// SPDX-License-Identifier: GPL-2.0-or-later
// The page of `zibs report`: its sections, and the settings that each of them follows.
import {Brush} from './brush.js';
import {Cube, NO_ROOM} from './cube.js';
import {box,
	button,
	choices,
	chosen,
	element,
	link,
	notes,
	remark,
	sentence,
	swatch} from './dom.js';
import {FLAME_SETTINGS, FlameGraph} from './flame.js';
import {notNarrowed, TableSums} from './formula.js';
import {latencyHistogram} from './histogram.js';
import {threadLanes} from './lanes.js';
import {addToSection, factList, layOut, setSubtitle} from './layout.js';
import {Narrowing, SELECTION_SETTINGS} from './selection.js';
import {rowsOfLine, sourceTarget, SourceView} from './source.js';
import {change, setting, watch} from './state.js';
import {drawTable, TableTabs} from './table.js';
import {timelineCharts} from './timeline.js';
import {FrameTree} from './tree.js';
import {grouped, hashOf, percent} from './words.js';

const REPORT_SECTIONS = {
	summary: 'Summary',
	findings: 'Findings',
	timeline: 'Timeline',
	flame: 'Flame graph',
	tables: 'Hot spots',
	source: 'Source',
	memory: 'Memory',
};
const WEIGHT_SETTINGS = ['event', 'weight'];
const SHADES = 5;

/** @param {Figure} figure */
function figureTile({ label, text, legend })
{
	return box('tile', box('label', label.replace(' /', '/')), element('b', {}, grouped(text)),
		   box('meaning', legend ?? ''));
}

/**
 * It says what the page is narrowed to, and undoes that.
 * @param {string} words
 * @param {string} name Of the setting.
 */
function chip(words, name)
{
	return button(words, () => change({ [name]: '' }),
		      { class: 'chip', 'aria-label': `${words}: remove` });
}

/** @param {Flame} flame */
function flameKey({ routines })
{
	const kinds = ['user', 'inlined', 'kernel'].filter(
		kind => routines.some(routine => routine.kind === kind));

	return box('legend', ...kinds.map(kind => swatch(kind, `${kind} code`)),
		   element('span', {},
			   'A function is as wide as its share, and above those that it called.'));
}

export class Report
{
	/**
	 * @param {ReportPage} page
	 * @param {Cube[]} cubes
	 */
	constructor(page, cubes)
	{
		this.page = page;
		this.cubes = cubes;
		this.trees = page.events.map(event => new FrameTree(event.flame));
	}

	get eventIndex()
	{
		const { events } = this.page;

		return chosen('event', events.map(event => event.name),
			      Math.max(events.findIndex(event => event.tables.length), 0));
	}

	get event()
	{
		return this.page.events[this.eventIndex];
	}

	get weight()
	{
		const { weights } = this.event;

		return chosen(
			'weight', weights.map(weight => weight.name),
			Math.max(weights.findIndex(({ column }) => column === this.page.weight),
				 0));
	}

	get selection()
	{
		return new Narrowing(this.page.grid);
	}

	get subtitle()
	{
		return `by ${this.event.weights[this.weight].name}${this.selection.words()}`;
	}

	start()
	{
		layOut(this.page, REPORT_SECTIONS, [this.controls()]);
		this.addSummary();
		this.addFindings();
		this.addTimeline();
		this.addFlame();
		this.addTables();
		this.addSource();
		this.addMemory();
		watch(SELECTION_SETTINGS, () => {
			for (const id of ['findings', 'source'])
				setSubtitle(id, this.selection.narrowed ? 'of the whole recording' :
									  '');
		});
	}

	controls()
	{
		const controls = box('controls');
		const events = this.page.events.map(event => event.name);

		watch([...WEIGHT_SETTINGS, ...SELECTION_SETTINGS], () => {
			const { selection } = this;
			const weights = this.event.weights.map(weight => weight.name);

			controls.replaceChildren();
			if (selection.byTime)
				controls.append(chip(selection.timeWords(), 'time'));
			if (selection.byThread)
				controls.append(chip(selection.threadWords(), 'threads'));
			if (events.length > 1)
				controls.append(box('control', 'Event',
						    choices('event', events, this.eventIndex)));
			if (weights.length > 1)
				controls.append(box('control', 'Weigh by',
						    choices('weight', weights, this.weight)));
		});
		return controls;
	}

	addSummary()
	{
		const view = box('');

		addToSection('summary', view);
		watch(['event', ...SELECTION_SETTINGS], () => {
			const { event, selection } = this;

			setSubtitle('summary',
				    event.title +
					    (selection.narrowed ? '; of the whole recording' : ''));
			view.replaceChildren(box('overview', factList(this.page.facts),
						 box('tiles', ...event.figures.map(figureTile))),
					     ...notes(event, 'note'));
		});
	}

	/**
	 * @param {Finding} finding
	 * @param {number} index
	 */
	findingLinks({ places, sites }, index)
	{
		const { events } = this.page;
		const listed = places.find(
			({ event, listing, line }) =>
				rowsOfLine(events[event].sources.listings[listing], line).length);
		const place = listed ?? places[places.length - 1];
		const links = [];

		if (place) {
			const { name, sources } = events[place.event];
			const target = sourceTarget(sources.listings, place.listing, listed?.line);

			links.push(link(listed ? `Show ${listed.line}` : 'Show the function',
					{ event: events.length > 1 ? name : '', ...target }));
		}
		if (sites.length)
			links.push(link('Show its data', {
				finding: String(index + 1),
				time: '',
				threads: '',
				memory: '',
				'memory-filter': '',
				at: 'memory'
			}));
		return links;
	}

	addFindings()
	{
		const { findings } = this.page;
		const items = findings.items.map(
			(finding, index) => element(
				'li', {},
				element('p', { class: 'statement' },
					...sentence(finding.statement)),
				element('p', {}, ...sentence(finding.evidence)),
				finding.change ? element('p', { class: 'change' },
							 element('b', {}, 'Advice: '),
							 ...sentence(finding.change)) :
						 '',
				box('next', ...this.findingLinks(finding, index),
				    element('code', { class: 'command' }, finding.command))));

		addToSection('findings', items.length ? element('ol', {}, ...items) : '',
			     ...notes(findings));
	}

	addTimeline()
	{
		const { grid, bandwidth } = this.page;
		const view = box('timeline'), lanes = box(''), footing = box('selected');
		const brush = new Brush(grid, view);

		addToSection('timeline', view, footing, ...notes(grid), ...notes(bandwidth));
		watch([...WEIGHT_SETTINGS, 'threads'], () => {
			const { event, weight } = this;
			const cube = this.cubes[event.timeline.cube];
			const charts = timelineCharts(this.page, event, weight, cube);

			charts.forEach(chart => {
				brush.followPointer(chart.plot);
				brush.followKeys(chart);
			});
			const [first = '', ...others] = charts.map(chart => chart.element);

			view.replaceChildren(first, lanes, ...others, ...notes(event.timeline));
		});
		watch([...WEIGHT_SETTINGS, ...SELECTION_SETTINGS, 'lanes'], () => {
			const { tables, timeline } = this.event;

			lanes.replaceChildren(tables.length ?
						      threadLanes(this.page, this.cubes, timeline,
								  this.weight, brush) :
						      '');
		});
		watch(SELECTION_SETTINGS, () => {
			const { selection } = this;
			const command =
				element('code', { class: 'command' }, selection.command(this.page));

			brush.showSelection();
			footing.replaceChildren(
				...selection.narrowed ?
					['The same samples on the command line: ', command] :
					[
						'Drag in a chart, or press Shift and the arrows there, to narrow the page to that time. Click threads to pick them.'
					]);
		});
	}

	/**
	 * @return {{totals: Float64Array[], frames: number}|undefined} Samples, and then by
	 *         weight.
	 */
	flameSums()
	{
		const found = this.cubes[this.event.flame.cube].sum(this.selection);
		const tree = this.trees[this.eventIndex];

		return found &&
		       { totals: found.sums.map(own => tree.withCallees(own)), frames: found.rows };
	}

	/**
	 * @param {Float64Array[]} sums
	 * @param {boolean} complete
	 * @return {import('./flame.js').FlameSource}
	 */
	flameSource([samples, ...totals], complete)
	{
		const { weights, sources } = this.event;
		const tree = this.trees[this.eventIndex];
		const colours = tree.routines.map(({ kind, name }) =>
							  `${kind} shade${hashOf(name) % SHADES}`);

		return {
			tree,
			widths: totals[this.weight],
			of: weights[this.weight].name,
			complete,
			colour: frame => colours[tree.frames[frame]],
			figures: frame =>
				[...weights.map(({ name }, at) => element(
							'span', {},
							element('b', {},
								percent(100 * totals[at][frame] /
									totals[at][0])),
							` of ${name}`)),
				 element('span', {},
					 samples[frame] ?
						 `${grouped(samples[frame])} samples in this stack` :
						 '')],
			action: frame => {
				const { listing } = tree.routine(frame);

				return listing === undefined ?
					       '' :
					       link('Show source',
						    sourceTarget(sources.listings, listing));
			}
		};
	}

	addFlame()
	{
		const graph = new FlameGraph();
		const footing = box('');
		/** @type {import('./flame.js').FlameSource|undefined} */
		let source;

		addToSection('flame', graph.element, footing);
		watch([...WEIGHT_SETTINGS, ...SELECTION_SETTINGS], () => {
			const { flame } = this.event;
			const found = this.flameSums();
			const cut = found && found.frames < flame.frames.length;

			source = found && flame.frames.length ?
					 this.flameSource(found.totals, !cut && !flame.pruned) :
					 undefined;
			setSubtitle('flame', this.subtitle);
			footing.replaceChildren(source ? flameKey(flame) : '', ...notes(flame));
			if (!found)
				footing.append(remark(NO_ROOM));
			if (cut)
				footing.append(remark(`For this selection the page holds only the ${
					grouped(found.frames)} frames that are heaviest in the whole recording. Their figures are exact.`));
		});
		watch([...WEIGHT_SETTINGS, ...SELECTION_SETTINGS, ...FLAME_SETTINGS],
		      () => graph.show(source));
	}

	/**
	 * @param {Table} table
	 * @return {import('./formula.js').Totals|undefined}
	 */
	totalsOf(table)
	{
		const found = table.columns.some(column => column.formula?.kind === 'total') &&
			      this.flameSums();
		const tree = this.trees[this.eventIndex];

		if (!found)
			return undefined;
		return {
			shares: found.totals.slice(1).map(
				totals => tree.sharesOfGroups(totals, table.rows.length,
							      routine => routine.row)),
			exact: !tree.pruned && found.frames === tree.frames.length
		};
	}

	/**
	 * Draws a table for the selection.
	 * @param {Table} table
	 * @param {string} id
	 * @param {import('./table.js').TableSource} source
	 */
	drawSelected(table, id, source)
	{
		const { selection } = this;
		const sums = () => {
			const found = this.cubes[table.cube ?? -1]?.sum(selection);

			return found && new TableSums(table, found);
		};

		if (!selection.narrowed)
			return drawTable(table, id, {...source, sums });
		const selected = sums();

		return drawTable(selected?.narrowed(this.totalsOf(table)) ?? notNarrowed(table), id,
				 {...source, sums: () => selected });
	}

	addTables()
	{
		const tabs = new TableTabs('tables');
		/** @type {(table: Table, row: number) => Record<string, string>|null} */
		const target = ({ columns, rows, listings }, row) => {
			const line = rows[row][columns.findIndex(column => column.name === 'line')];
			const listing = listings[row] ?? null;

			return listing === null ? null :
						  sourceTarget(this.event.sources.listings, listing,
							       line?.includes(':') ? line : '');
		};

		addToSection('tables', ...tabs.elements);
		watch([...WEIGHT_SETTINGS, ...SELECTION_SETTINGS, ...tabs.settings], () => {
			const { tables, weights } = this.event;

			setSubtitle('tables',
				    tables.length ? this.subtitle : 'There are no samples.');
			tabs.show(tables, table => this.drawSelected(table, 'tables', {
				sortedBy: table.ranked ?? weights[this.weight].column,
				target
			}));
		});
	}

	addSource()
	{
		const view = new SourceView();

		addToSection('source', ...view.elements);
		watch([...WEIGHT_SETTINGS, 'source', 'line'],
		      () => view.show(this.event.sources, this.event.weights[this.weight].column));
	}

	addMemory()
	{
		const { histogram, tables } = this.page.memory;
		const tabs = new TableTabs('memory');
		const chart = box(''), only = box(''), footing = box('');

		tabs.tabs.after(only);
		addToSection('memory', ...tabs.elements, chart, footing);
		watch(SELECTION_SETTINGS, () => {
			setSubtitle('memory', this.selection.words().slice(2));
			footing.replaceChildren(this.selection.narrowed && tables.length ?
							remark('Of the whole recording:') :
							'',
						...notes(this.page.memory));
			if (histogram)
				chart.replaceChildren(latencyHistogram(
					histogram, this.cubes[histogram.cube], this.selection));
		});
		watch([...SELECTION_SETTINGS, ...tabs.settings, 'finding'], () => {
			const finding = this.page.findings.items[Number(setting('finding')) - 1];
			const applies =
				finding && !chosen('memory', tables.map(table => table.title));

			only.replaceChildren(
				applies ? chip(`Finding ${setting('finding')}`, 'finding') : '');
			tabs.show(tables, table => this.drawSelected(table, 'memory', {
				sortedBy: table.ranked ?? undefined,
				only: table === tables[0] ? finding?.sites : undefined
			}));
			if (applies)
				tabs.view.append(remark(
					'These rows count all loads and stores there. The finding counts only those that have its trouble.'));
		});
	}
}
