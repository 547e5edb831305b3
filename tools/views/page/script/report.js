// SPDX-License-Identifier: GPL-2.0-or-later
// The page's sections, and the choices of event and weight that they follow.

const SECTIONS = {
	summary: 'Summary',
	findings: 'Findings',
	flame: 'Flame graph',
	tables: 'Hot spots',
	source: 'Source',
	memory: 'Memory',
	timeline: 'Timeline',
};

/**
 * @param {keyof SECTIONS} id
 * @param {string} subtitle
 * @param {(Node|string)[]} children
 */
function fillSection(id, subtitle, children)
{
	const heading = element('h2', {}, SECTIONS[id], ' ', element('small', {}, subtitle));

	document.getElementById(id)?.replaceChildren(heading, ...children);
}

/**
 * The section in the middle of the window stays where it is, though those above it grow or shrink.
 * @param {() => void} change
 */
function keepingPlace(change)
{
	const sections = [...document.querySelectorAll('section')];
	const section =
		sections.find(each => each.getBoundingClientRect().bottom > innerHeight / 2);
	const top = () => section?.getBoundingClientRect().top ?? 0;
	const before = top();

	change();
	scrollBy(0, top() - before);
}

/** @param {Fact[]} facts */
function factList(facts)
{
	return element(
		'dl', { class: 'facts' },
		...facts.flatMap(fact => [element('dt', {}, fact.label),
					  element('dd', { class: fact.alarming ? 'alarming' : '' },
						  fact.text)]));
}

/** @param {Figure} figure */
function figureTile({ label, text, legend })
{
	return box('tile', box('label', label.replace(' /', '/')), element('b', {}, grouped(text)),
		   box('meaning', legend ?? ''));
}

/** @param {Finding} finding */
function findingItem({ statement, evidence, command })
{
	return element('li', {}, element('p', { class: 'statement' }, statement),
		       element('p', {}, evidence), element('code', { class: 'command' }, command));
}

class ProfilePage
{
	/** @param {Page} page */
	constructor(page)
	{
		this.page = page;
		this.state = {
			event: Math.max(page.events.findIndex(event => event.tables.length), 0),
			weight: page.weight,
			table: 0,
			listing: 0
		};
		this.weights = box('control');
		/** @type {FlameGraph|null} */
		this.flame = null;
		/** @type {SourceView|null} */
		this.source = null;
		this.showSource = (/** @type {number} */ listing) => this.source?.visit(listing);
	}

	get event()
	{
		return this.page.events[this.state.event];
	}

	navigation()
	{
		const links = Object.entries(SECTIONS).map(
			([id, title]) => element('a', { href: `#${id}` }, title));
		const names = this.page.events.map(event => event.name);
		const events = choices('Event', names, this.state.event, event => {
			Object.assign(this.state, { event, listing: 0 });
			keepingPlace(() => this.showEvent());
		});

		return element('nav', {},
			       box('bar', box('brand', 'zibs'), box('links', ...links),
				   names.length > 1 ? box('control', 'Event', events) : '',
				   this.weights));
	}

	start()
	{
		const { title, generator, findings } = this.page;
		const sections = Object.keys(SECTIONS).map(id => element('section', { id }));
		const items = findings.items.map(findingItem);

		document.title = `${title} - zibs`;
		document.body.append(this.navigation(),
				     element('main', {}, element('h1', { title }, title),
					     ...sections, element('footer', {}, generator)));
		fillSection('findings', '', [
			items.length ? element('ol', {}, ...items) : '',
			...notes(findings, 'remark')
		]);
		this.showMemory();
		this.showEvent();
		document.addEventListener('keydown', press => {
			if (press.key === '/' && !(press.target instanceof HTMLInputElement)) {
				press.preventDefault();
				this.flame?.field.focus();
			}
		});
	}

	showEvent()
	{
		const event = this.event;

		this.state.weight = Math.min(this.state.weight, event.weights.length - 1);
		const weights = choices('Weight', event.weights, this.state.weight, weight => {
			this.state.weight = weight;
			keepingPlace(() => this.showWeighed());
		});

		this.weights.replaceChildren(
			...(event.weights.length > 1 ? ['Weigh by', weights] : []));
		fillSection('summary', event.title, [
			box('overview', factList(this.page.facts),
			    box('tiles', ...event.figures.map(figureTile))),
			...notes(event)
		]);
		this.showWeighed();
	}

	showWeighed()
	{
		const { event, state } = this;
		const by = `by ${event.weights[state.weight]}`;
		const share = event.shares[state.weight];
		const tables = event.tables.map(
			table => new SortableTable(table, shareColumn(table, share),
						   this.showSource));

		this.showFlame(by);
		fillSection('tables', by,
			    tables.length ? tabbedTables(tables, state) : notes(event, 'remark'));
		this.source = event.sources.listings.length ?
				      new SourceView(event.sources.listings, share, state) :
				      null;
		fillSection('source', '',
			    [...this.source?.elements ?? [], ...notes(event.sources, 'remark')]);
		this.source?.show(state.listing);
		this.showTimeline();
	}

	/** @param {string} subtitle */
	showFlame(subtitle)
	{
		const event = this.event;
		const search = this.flame?.field.value;

		this.flame = event.flame.frames.length ?
				     new FlameGraph(event, this.state.weight, this.showSource) :
				     null;
		if (this.flame && search) {
			this.flame.field.value = search;
			this.flame.field.dispatchEvent(new Event('input'));
		}
		fillSection('flame', subtitle,
			    [...this.flame?.elements ?? [], ...notes(event.flame, 'remark')]);
	}

	showMemory()
	{
		const memory = this.page.memory;
		const tables = memory.tables.map(table => new SortableTable(table, -1));

		fillSection('memory', '', [
			memory.histogram ?
				new Chart(memory.histogram, latencyAxis(memory.buckets)).element :
				'',
			...tables.length ? tabbedTables(tables, { table: 0 }) : [],
			...notes(memory, 'remark')
		]);
	}

	showTimeline()
	{
		const { timeline, weights } = this.event;
		const bandwidth = this.page.bandwidth;
		const stack = timeline.charts[this.state.weight];
		const axis = timeline.gaps.length ? timeAxis(timeline) : null;
		const charts = [];

		if (axis && stack)
			charts.push(new Chart(stack, axis, { gaps: timeline.gaps }));
		if (axis && timeline.latency.length) {
			const latency = weights[weights.length - 1];
			const unit = latency === 'weight' ? '' : 'cycles';
			const mean = {
				title: `Mean ${latency}${unit && ', in cycles'}`,
				unit,
				series: [{ name: '', values: timeline.latency }]
			};

			charts.push(new Chart(mean, axis, { low: true, colours: [4] }));
		}
		if (axis && bandwidth.chart)
			charts.push(new Chart(bandwidth.chart, axis,
					      { limit: bandwidth.peak, colours: [2, 3] }));
		fillSection('timeline', '', [
			...charts.map(chart => chart.element), ...notes(timeline, 'remark'),
			...notes(bandwidth, 'remark')
		]);
	}
}

document.addEventListener(
	'DOMContentLoaded',
	() => new ProfilePage(JSON.parse(document.getElementById('data')?.textContent ?? ''))
		      .start());
